"""Just enough of protobuf's wire format to write and patch small parts of an ONNX model."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def _varint(number: int) -> bytes:
    number &= (1 << 64) - 1
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def field(number: int, *parts: int | str | bytes | memoryview) -> bytes:
    """An integer field, or one that holds text, bytes or the fields of a message."""
    if parts and isinstance(parts[0], int):
        return _varint(number << 3) + _varint(parts[0])
    body = b"".join(part.encode() if isinstance(part, str) else part for part in parts)  # type: ignore[misc]
    return _varint(number << 3 | 2) + _varint(len(body)) + body


def read_varint(data: memoryview, at: int) -> tuple[int, int]:
    """A number, as a signed 64-bit one, and where it ends."""
    number = 0
    for shift in range(0, 70, 7):
        byte, at = data[at], at + 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number - (1 << 64) * (number >> 63 & 1), at


def fields(data: memoryview) -> Iterator[tuple[int, Any, memoryview]]:
    """Each field's number, its value, and the whole of it. Raises IndexError on damaged data."""
    at = 0
    while at < len(data):
        start = at
        key, at = read_varint(data, at)
        value: Any
        if key & 7 == 0:
            value, at = read_varint(data, at)
        else:
            size, at = (
                read_varint(data, at) if key & 7 == 2 else ({1: 8, 5: 4}.get(key & 7, -1), at)
            )
            if not 0 <= size <= len(data) - at:
                raise IndexError("a field runs past the end")
            value, at = data[at : at + size], at + size
        yield key >> 3, value, data[start:at]
