"""Cancelling runs, and limiting their time."""

from __future__ import annotations

from nnffi.core.errors import CancelledError, NativeError, RunTimeoutError
from nnffi.core.resources import Resource
from nnffi.runtimes.onnxruntime.api import api, c_text
from nnffi.runtimes.onnxruntime.settings import option_texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any


class RunOptions:
    """For `session.run(..., options=)`. Any thread may `cancel` the runs that use it.

    `tag` labels the runs in the log, and `config` holds ONNX Runtime's run config entries.
    """

    def __init__(self, *, tag: str = "", config: Mapping[str, Any] | None = None) -> None:
        self.tag, self.config = tag, option_texts(config or {})
        self._cancelled = False
        self._running: set[_Run] = set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled

    def cancel(self) -> None:
        """Make running and later runs raise `CancelledError`, until `reset`."""
        self._cancelled = True
        for run in self._running.copy():
            run.stop()

    def reset(self) -> None:
        self._cancelled = False


class _Run:
    """Native options for one run, so that stopping it can never reach another."""

    def __init__(self, resource: Resource, options: RunOptions) -> None:
        self._resource = resource
        self.reason: CancelledError | None = None
        self.pointer = api.new(resource, api.CreateRunOptions)
        api.check(api.RunOptionsSetRunTag(self.pointer, c_text(options.tag)))
        for key, value in options.config.items():
            api.check(api.AddRunConfigEntry(self.pointer, c_text(key), c_text(value)))

    def stop(self, timeout: float | None = None) -> None:
        late = RunTimeoutError(f"the run took longer than {timeout} s")
        self.reason = self.reason or (
            CancelledError("the run was cancelled") if timeout is None else late
        )
        if self._resource.hold(late):
            try:
                api.check(api.RunOptionsSetTerminate(self.pointer))
            finally:
                self._resource.drop(late)


def controlled(
    function: Callable[[Any], list[Any]], timeout: float | None, options: RunOptions
) -> list[Any]:
    """Call `function` with native run options. The runtime looks for a stop between operators."""
    with Resource() as resource:
        run = _Run(resource, options)
        options._running.add(run)
        resource.defer(options._running.discard, run)
        if options.cancelled or timeout == 0:
            run.stop(None if options.cancelled else timeout)
        elif timeout is not None:
            from nnffi.core.alarms import call_later

            resource.defer(call_later(timeout, lambda: run.stop(timeout)))
        try:
            if not run.reason:
                return function(run.pointer)
        except NativeError:
            if not run.reason:
                raise
        raise run.reason
