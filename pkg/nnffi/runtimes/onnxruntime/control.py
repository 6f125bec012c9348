"""Cancelling runs, and limiting their time. The runtime looks for a stop between operators."""

from __future__ import annotations

from nnffi.core import process
from nnffi.core.engine import Control
from nnffi.core.errors import CancelledError, NativeError, RunTimeoutError
from nnffi.core.options import option_texts
from nnffi.core.resources import Resource
from nnffi.runtimes.onnxruntime.api import api, c_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from nnffi.runtimes.onnxruntime.engine import OnnxEngine


class RunOptions:
    """For `session.run(..., options=)`. Any thread may `cancel` the runs that use it.

    `tag` labels the runs in the log, and `config` holds ONNX Runtime's run config entries.
    """

    def __init__(self, *, tag: str = "", config: Mapping[str, Any] | None = None) -> None:
        self.tag, self.config = tag, option_texts(config or {})
        self._cancelled = False
        self._running: set[RunControl] = set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled

    def cancel(self) -> None:
        """Make running and later runs raise `CancelledError`, until `reset`."""
        self._cancelled = True
        for control in self._running.copy():
            control.stop(CancelledError("the run was cancelled"))

    def reset(self) -> None:
        self._cancelled = False


class Switch:
    """Native run options, through which another thread can stop a run."""

    def __init__(self, resource: Resource) -> None:
        self._resource = resource
        self.pointer = api.new(resource, api.CreateRunOptions)

    def stop(self) -> None:
        if self._resource.hold(holder := object()):
            try:
                api.check(api.RunOptionsSetTerminate(self.pointer))
            finally:
                self._resource.drop(holder)

    def reset(self) -> None:
        api.check(api.RunOptionsUnsetTerminate(self.pointer))


class RunControl(Control):
    """A stop that reaches a shared plan too late fails its next run, which is then made afresh."""

    __slots__ = ("_call_off", "_engine", "_options", "_reason", "_switch")

    def __init__(self, engine: OnnxEngine, timeout: float | None, options: RunOptions) -> None:
        self._engine, self._options = engine, options
        self._reason: CancelledError | None = None
        self._switch: Switch | None = None
        self._call_off: Callable[[], object] | None = None
        options._running.add(self)
        if options._cancelled:
            self._reason = CancelledError("the run was cancelled")
        elif timeout is not None:
            call_later = process.imported("nnffi.core.alarms").call_later
            self._call_off = call_later(
                timeout, lambda: self.stop(RunTimeoutError(f"the run took longer than {timeout} s"))
            )

    def stop(self, reason: CancelledError) -> None:
        self._reason = self._reason or reason
        if self._switch:
            self._switch.stop()

    def admits(self, call: Any) -> bool:
        self._switch = call.switch
        return not (self._reason or self._options.tag or self._options.config)

    def run(self, inputs: Sequence[Any], wanted: Sequence[int]) -> list[Any]:
        with Resource() as resource:
            self._switch = switch = Switch(resource)
            api.check(api.RunOptionsSetRunTag(switch.pointer, c_text(self._options.tag)))
            for key, value in self._options.config.items():
                api.check(api.AddRunConfigEntry(switch.pointer, c_text(key), c_text(value)))
            try:
                if not self._reason:
                    return self._engine.run(inputs, wanted, switch.pointer)
            except NativeError:
                if not self._reason:
                    raise
        raise self._reason

    def close(self) -> None:
        self._options._running.discard(self)
        if self._call_off:
            self._call_off()
