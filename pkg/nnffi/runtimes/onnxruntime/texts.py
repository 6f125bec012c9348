"""String tensors. The work for each string is done inside one builtin or another, not in a loop."""

from __future__ import annotations

import sys
from itertools import accumulate

from nnffi.core.errors import InputError
from nnffi.core.host import PYPY, address
from nnffi.runtimes.onnxruntime.api import api, ffi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# From this many strings, NumPy finds and places separators faster, if the caller has loaded it.
_VECTORISED_FROM = 128


def _numpy(count: int) -> Any:
    return count >= _VECTORISED_FROM and not PYPY and sys.modules.get("numpy")


def fill(value: Any, texts: list[str], name: str) -> None:
    count = len(texts)
    try:
        data = "\0".join(texts).encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError(f'input "{name}" holds text that is not Unicode: {error}') from None
    if data.count(0) != count - 1:
        # `FillStringTensor` stops at a NUL.
        for index, text in enumerate(texts):
            data = text.encode("utf-8", "surrogateescape")
            target = api.get(api.GetResizedStringTensorElementBuffer, value, index, len(data))
            ffi.memmove(target, data, len(data))
        return
    pinned = ffi.new("char[]", data)
    if count == 1:
        pointers = [pinned]
    elif numpy := _numpy(count):
        starts = numpy.zeros(count, "intp")
        numpy.add((numpy.frombuffer(data, "uint8") == 0).nonzero()[0], 1, starts[1:])
        starts += address(pinned)
        pointers = ffi.from_buffer("char *[]", starts)
    else:
        steps = [len(piece) + 1 for piece in data.split(b"\0")]
        starts = ffi.new("uintptr_t[]", list(accumulate(steps, initial=address(pinned))))
        pointers = ffi.cast("char **", starts)
    if status := api.FillStringTensor(value, pointers, count):
        raise api.error(status)


def read(value: Any, count: int, size_out: Any) -> list[str]:
    if not count:
        return []
    if status := api.GetStringTensorDataLength(value, size_out):
        raise api.error(status)
    size = size_out[0]
    content, offsets = (
        ffi.new("char[]", size),
        size_out if count == 1 else ffi.new("size_t[]", count),
    )
    if status := api.GetStringTensorContent(value, content, size, offsets, count):
        raise api.error(status)
    data = ffi.unpack(content, size)
    if count == 1:
        return [data.decode("utf-8", "surrogateescape")]
    if (numpy := _numpy(count)) and b"\0" not in data:
        is_text = numpy.ones(size + count - 1, "bool")
        is_text[numpy.frombuffer(ffi.buffer(offsets), "intp")[1:] + numpy.arange(count - 1)] = False
        separated = numpy.zeros(len(is_text), "uint8")
        separated[is_text] = numpy.frombuffer(data, "uint8")
        return str(separated, "utf-8", "surrogateescape").split("\0")
    starts = ffi.unpack(offsets, count)
    spans = zip(starts, [*starts[1:], size])
    if data.isascii():
        whole = data.decode()
        return [whole[start:end] for start, end in spans]
    return [data[start:end].decode("utf-8", "surrogateescape") for start, end in spans]
