"""Prepared runs."""

from __future__ import annotations

from mmap import PAGESIZE

from nnffi.core.engine import Call
from nnffi.core.host import address
from nnffi.runtimes.litert.api import check, ffi, lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from nnffi.core.resources import Resource
    from nnffi.core.tensor import Tensor
    from nnffi.runtimes.litert.engine import LiteRtEngine

    Shape = tuple[int, ...]

OVERREAD = 16
"""XNNPACK may read this many bytes past the end of a tensor."""


def _ends_a_page(pointer: Any, nbytes: int) -> bool:
    return nbytes > 0 and -(address(pointer) + nbytes) % PAGESIZE < OVERREAD


def unsafe_to_lend(tensor: Tensor) -> bool:
    """Whether reading past its end may fault. The heap's own blocks have something after them."""
    return not isinstance(tensor._data, ffi.buffer) and _ends_a_page(
        tensor.pointer(), tensor.nbytes
    )


class RunCall(Call):
    """`LiteRtRunCompiledModel`, over tensor buffers that wrap the caller's memory."""

    def __init__(
        self,
        engine: LiteRtEngine,
        resource: Resource,
        shapes: Sequence[Shape],
        tensors: Sequence[Tensor],
    ) -> None:
        """`shapes` are those of the inputs, then the outputs, and `tensors` hold their bytes."""
        self._engine, signature = engine, engine.signature
        count = len(signature.inputs)
        self._input_shapes = tuple(shapes[:count])
        self._buffers = buffers = ffi.new("LiteRtTensorBuffer[]", len(tensors))
        resource.defer(_destroy, buffers)
        self._forms = []
        for index, slot in enumerate((*signature.inputs, *signature.outputs)):
            shape, tensor = shapes[index], tensors[index]
            type_ = ffi.new("LiteRtRankedTensorType *", (slot.element, (len(shape), False, shape)))
            self._forms.append((type_, tensor.nbytes, buffers + index))
            self._wrap(index, tensor.pointer())
        sides = count, buffers + 0, len(tensors) - count, buffers + count
        super().__init__(lib.LiteRtRunCompiledModel, engine.compiled, signature.index, *sides)

    def activate(self) -> None:
        self._engine.resize(self._input_shapes)

    def point(self, slot: int, pointer: Any) -> None:
        if slot < len(self._input_shapes) and _ends_a_page(pointer, self._forms[slot][1]):
            raise ValueError  # The core then asks `run`, which can copy it.
        self._wrap(slot, pointer)

    def error(self, status: Any) -> Exception:
        return self._engine.error(status)

    def _wrap(self, slot: int, pointer: Any) -> None:
        type_, nbytes, place = self._forms[slot]
        old = place[0]
        check(lib.LiteRtCreateTensorBufferFromHostMemory(type_, pointer, nbytes, ffi.NULL, place))
        if old:
            lib.LiteRtDestroyTensorBuffer(old)


def _destroy(buffers: Any) -> None:
    for buffer in filter(None, buffers):
        lib.LiteRtDestroyTensorBuffer(buffer)
