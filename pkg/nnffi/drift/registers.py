"""How a small struct or union travels when it is passed by value."""

from __future__ import annotations

from collections.abc import Iterator

from nnffi.cheader import target
from nnffi.cheader.layout import Layouts
from nnffi.cheader.model import Array, Named, Record, Type

_LARGEST_IN_REGISTERS = 16


def integer_words(layouts: Layouts, record: Record) -> set[int]:
    """The 8-byte words that go in integer registers. Those with only floats in them go in others."""
    if layouts.of(record).size > _LARGEST_IN_REGISTERS:
        return set()
    return {bit // 64 for bit in _integer_offsets(layouts, Named(record.name), 0)}


def _integer_offsets(layouts: Layouts, type_: Type, start: int) -> Iterator[int]:
    type_, record = layouts.header.resolve(type_), layouts.header.tagged(type_)
    if isinstance(record, Record):
        for member in layouts.of(record).members:
            yield from _integer_offsets(layouts, member.field.type, start + member.offset)
    elif isinstance(type_, Array):
        step = 8 * layouts.measure(type_.item)[0]
        for offset in range(0, step * (type_.length or 0), step or 1):
            yield from _integer_offsets(layouts, type_.item, start + offset)
    elif layouts.primitive(type_).removesuffix(" _Complex") not in target.FLOAT_SIZES:
        yield start
