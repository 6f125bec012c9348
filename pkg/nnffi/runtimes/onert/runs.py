"""A run over fixed memory that onert can use as it lies."""

from __future__ import annotations

from nnffi.core.dtypes import DTYPES
from nnffi.core.engine import Call
from nnffi.core.errors import InputError
from nnffi.runtimes.onert.compiled import check, failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from nnffi.core.tensor import Tensor
    from nnffi.runtimes.onert.compiled import Compiled


class Run(Call):
    """The tensors have the shapes that were compiled for. If those float, there are no `outputs`."""

    def __init__(
        self, compiled: Compiled, inputs: Sequence[Tensor], outputs: Sequence[Tensor]
    ) -> None:
        assert compiled.layout
        self.compiled, self._layout = compiled, compiled.layout
        self._memory = [(tensor.pointer(), tensor.nbytes) for tensor in (*inputs, *outputs)]
        super().__init__(compiled.lib.nnfw_run, compiled.session)
        if compiled.callbacks or self._layout.index_bounds:
            self.function = _Watched(compiled, self._memory).run

    def activate(self) -> None:
        for slot, (pointer, nbytes) in enumerate(self._memory):
            self.compiled.point(slot, pointer, nbytes)

    def point(self, slot: int, pointer: Any) -> None:
        nbytes = self._memory[slot][1]
        self._memory[slot] = pointer, nbytes
        self.compiled.point(slot, pointer, nbytes)

    def error(self, status: Any) -> Exception:
        return failure(status, "the run")

    def execute(self) -> list[Tensor]:
        """Run once. Returns the outputs if their shapes float."""
        compiled = self.compiled
        self.activate()
        check(self.function(*self.arguments), "the run")
        if not compiled.has_run:
            compiled.verify_outputs()
            compiled.has_run = True
        count = len(self._layout.outputs) if self._layout.floats else 0
        return [compiled.take_output(index) for index in range(count)]


class _Watched:
    """For the failures that onert's status does not tell."""

    def __init__(self, compiled: Compiled, memory: list[tuple[Any, int]]) -> None:
        self._compiled, self._memory = compiled, memory

    def run(self, session: Any) -> Any:
        compiled = self._compiled
        assert compiled.layout
        for slot, bound in compiled.layout.index_bounds:
            self._check_indices(slot, bound)
        try:
            return compiled.lib.nnfw_run(session)
        finally:
            if compiled.callbacks:
                compiled.callbacks.faults.raise_pending()

    def _check_indices(self, slot: int, bound: int) -> None:
        """GATHER reads whatever lies at an index that is out of range."""
        ffi, tensor = self._compiled.ffi, self._compiled.package.inputs[slot]
        pointer, nbytes = self._memory[slot]
        for index in memoryview(ffi.buffer(pointer, nbytes)).cast(DTYPES[tensor.type].code):  # type: ignore[call-overload]
            if not 0 <= index < bound:
                raise InputError(
                    f'input "{tensor.name}" takes indices from 0 to {bound - 1}, got {index}'
                )
