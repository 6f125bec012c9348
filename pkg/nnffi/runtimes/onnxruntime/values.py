"""Python values to and from `OrtValue`s."""

from __future__ import annotations

from itertools import accumulate
from math import prod

from nnffi.core import process
from nnffi.core.dtypes import STRING
from nnffi.core.errors import InputError
from nnffi.core.host import address
from nnffi.core.resources import Resource
from nnffi.core.tensor import Tensor, TextTensor, wrap
from nnffi.runtimes.onnxruntime.api import api, ffi
from nnffi.runtimes.onnxruntime.describing import ELEMENT_NUMBERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from nnffi.core.dtypes import DType
    from nnffi.core.info import TensorInfo
    from nnffi.runtimes.onnxruntime.environment import Environment

# A larger result is handed over in the runtime's own memory, which pins the session's arena.
_COPIED_UP_TO = 32 << 10


class Values:
    """Makes and reads values for one thread at a time. A `slot` is an `OrtValue **`."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._allocator = api.allocator()
        self._data = ffi.new("void **")
        self._size = ffi.new("size_t *")
        self._sizes = ffi.new("int64_t **")
        self._element = ffi.new("ONNXTensorElementDataType *")
        self._shape_in_place = api.at_least(24)
        self.lent: list[Tensor] = []
        """The tensors whose memory the runtime has been given. No result may lie in it."""

    def borrow(self, slot: Any, pointer: Any, dtype: DType, shape: tuple[int, ...]) -> None:
        nbytes = dtype.nbytes(prod(shape))
        cpu, element = self._environment.cpu, ELEMENT_NUMBERS[dtype]
        if status := api.CreateTensorWithDataAsOrtValue(
            cpu, pointer, nbytes, shape, len(shape), element, slot
        ):
            raise api.error(status)

    def write(self, slot: Any, value: Any, info: TensorInfo) -> None:
        """The caller keeps `value` alive, and releases whatever is in the slot, whatever happens."""
        if type(value) is Tensor:
            self.borrow(slot, value._pinned(), value._dtype, value._shape)
            self.lent.append(value)
        elif type(value) is TextTensor:
            shape = value._shape
            api.check(
                api.CreateTensorAsOrtValue(
                    self._allocator, shape, len(shape), ELEMENT_NUMBERS[STRING], slot
                )
            )
            self.fill_texts(slot[0], value._data, info)
        elif not value:
            self._empty_sequence(slot, info)
        else:
            items = ffi.new("OrtValue *[]", len(value))
            try:
                for index, item in enumerate(value):
                    self.write(items + index, item, info.element or info)
                kind = api.ONNX_TYPE_MAP if type(value) is tuple else api.ONNX_TYPE_SEQUENCE
                api.check(api.CreateValue(items, len(value), kind, slot))
            finally:
                release(items)

    def fill_texts(self, value: Any, texts: list[str], info: TensorInfo) -> None:
        joined = "\0".join(texts)
        try:
            data = joined.encode(errors="surrogateescape")
        except UnicodeEncodeError as error:
            raise InputError(
                f'input "{info.name}" holds text that is not Unicode: {error}'
            ) from None
        if data.count(0) == len(texts) - 1:
            pinned = ffi.from_buffer(data + b"\0")
            lengths = map(len, texts if len(data) == len(joined) else data.split(b"\0"))
            starts = list(accumulate(map((1).__add__, lengths), initial=address(pinned)))
            pointers = ffi.new("uintptr_t[]", starts)
            api.check(api.FillStringTensor(value, ffi.cast("char **", pointers), len(texts)))
            return
        # `FillStringTensor` stops at a NUL.
        for index, text in enumerate(texts):
            data = text.encode(errors="surrogateescape")
            target = api.get(api.GetResizedStringTensorElementBuffer, value, index, len(data))
            ffi.memmove(target, data, len(data))

    def _empty_sequence(self, slot: Any, info: TensorInfo) -> None:
        """`CreateValue` refuses to make one, so ask a one-operator model for it."""
        from nnffi.runtimes.onnxruntime.protobuf import field

        if info.element and info.element.kind == "map":
            raise InputError(
                f'input "{info.name}" cannot be empty: ONNX Runtime has no empty sequence of maps'
            )
        element = ELEMENT_NUMBERS[info.dtype]
        attribute = field(5, field(1, "dtype"), field(3, element), field(20, 2))
        node = field(1, field(2, "y"), field(4, "SequenceEmpty"), attribute)
        output = field(12, field(1, "y"), field(2, field(4, field(1, field(1, field(1, element))))))
        model = field(1, 8) + field(7, node, field(2, "empty"), output) + field(8, field(2, 13))
        with Resource() as scratch:
            options = api.new(scratch, api.CreateSessionOptions)
            api.check(api.SetIntraOpNumThreads(options, 1))
            session = api.new(
                scratch,
                api.CreateSessionFromArray,
                self._environment.pointer,
                model,
                len(model),
                options,
            )
            name = scratch.keep(ffi.new("char[]", b"y"))
            api.check(api.Run(session, ffi.NULL, ffi.NULL, ffi.NULL, 0, [name], 1, slot))

    def read(self, slot: Any, info: TensorInfo) -> Any:
        """The value in a slot. A large tensor is taken out of it; the rest is for the caller to release."""
        value = slot[0]
        if info.optional and not (value and api.get(api.HasValue, value)):
            return None
        if not info.element:
            return self._tensor(slot, info.dtype)
        count = 2 if info.kind == "map" else api.get(api.GetValueCount, value)
        items = ffi.new("OrtValue *[]", count)
        try:
            for index in range(count):
                api.check(api.GetValue(value, index, self._allocator, items + index))
            if info.kind == "sequence":
                return [self.read(items + index, info.element) for index in range(count)]
            keys, values = (
                self._tensor(items, info.dtype),
                self._tensor(items + 1, info.element.dtype),
            )
            return dict(zip(keys.tolist(), values.tolist()))
        finally:
            release(items)

    def shape(self, value: Any) -> tuple[int, ...]:
        if self._shape_in_place:
            if status := api.GetTensorElementTypeAndShapeDataReference(
                value, self._element, self._sizes, self._size
            ):
                raise api.error(status)
            rank = self._size[0]
            return tuple(ffi.unpack(self._sizes[0], rank)) if rank else ()
        info = api.get(api.GetTensorTypeAndShape, value)
        try:
            sizes = ffi.new("int64_t[]", api.get(api.GetDimensionsCount, info))
            api.check(api.GetDimensions(info, sizes, len(sizes)))
            return tuple(sizes)
        finally:
            api.ReleaseTensorTypeAndShapeInfo(info)

    def _tensor(self, slot: Any, dtype: DType) -> Tensor:
        value = slot[0]
        shape = self.shape(value)
        if dtype is STRING:
            return wrap(self.texts(value, prod(shape)), STRING, shape, TextTensor)
        if not (nbytes := dtype.nbytes(prod(shape))):
            return wrap(bytearray(), dtype, shape)
        if status := api.GetTensorMutableData(value, self._data):
            raise api.error(status)
        pointer = self._data[0]
        if nbytes <= _COPIED_UP_TO:
            return wrap(bytearray(ffi.buffer(pointer, nbytes)), dtype, shape)
        # A graph input that is also an output comes back on the input's memory.
        if any(0 <= address(pointer) - address(lent._pinned()) < lent.nbytes for lent in self.lent):
            return wrap(ffi.buffer(pointer, nbytes), dtype, shape).copy()
        slot[0] = ffi.NULL
        owner = ffi.gc(pointer, _Releaser(value, self._environment.resource), nbytes)
        self.lent.append(wrap(ffi.buffer(owner, nbytes), dtype, shape))
        return self.lent[-1]

    def texts(self, value: Any, count: int) -> list[str]:
        if not count:
            return []
        api.check(api.GetStringTensorDataLength(value, self._size))
        size = self._size[0]
        content, offsets = ffi.new("char[]", size), ffi.new("size_t[]", count)
        api.check(api.GetStringTensorContent(value, content, size, offsets, count))
        data, starts = ffi.buffer(content)[:], ffi.unpack(offsets, count)
        spans = zip(starts, [*starts[1:], size])
        if data.isascii():
            whole = data.decode()
            return [whole[start:end] for start, end in spans]
        return [data[start:end].decode(errors="surrogateescape") for start, end in spans]


class _Releaser:
    """Releases a result's value, unless the runtime has shut down or belongs to a parent process."""

    def __init__(self, value: Any, environment: Resource) -> None:
        self._value, self._environment, self._generation = value, environment, process.generation

    def __call__(self, _pointer: object) -> None:
        process.run_soon(self._release)

    def _release(self) -> None:
        if self._generation == process.generation and not self._environment.closed:
            api.ReleaseValue(self._value)


def release(slots: Any, indices: Sequence[int] | None = None) -> None:
    """Empty an array of slots, or some of it."""
    for index in range(len(slots)) if indices is None else indices:
        if value := slots[index]:
            slots[index] = ffi.NULL
            api.ReleaseValue(value)
