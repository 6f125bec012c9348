"""A name that is declared twice, as in a folder that holds two editions of one header."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import replace

from nnffi.cheader import model as m
from nnffi.cheader.spelling import spell


def digest(words: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:16]


def shadow(header: m.Header, name: str, place: m.Place, words: Iterable[str]) -> None:
    """The model holds one meaning for a name. Keep a digest of another, so that a change shows."""
    key = re.sub(r"[^\w.]", "_", f"{name}.in.{os.path.basename(place.file)}")
    earlier = getattr(header.macros.get(key), "digest", "")
    header.macros[key] = m.Unanalysed(key, place, digest([earlier, *words]))


def add_symbol(header: m.Header, symbol: m.Function | m.Variable) -> None:
    """A second declaration adds to the first, and takes nothing from it."""
    if earlier := header.symbols.get(symbol.name):
        type_ = symbol.type
        if (isinstance(type_, m.Signature) and not type_.parameters) or (
            isinstance(type_, m.Array) and type_.length is None
        ):
            symbol.type = earlier.type
        _keep_if_unlike(header, earlier, symbol)
        symbol.traits = replace(
            symbol.traits,
            symbol=symbol.traits.symbol or earlier.traits.symbol,
            unknown=tuple(sorted({*symbol.traits.unknown, *earlier.traits.unknown})),
        )
        if isinstance(symbol, m.Function) and isinstance(earlier, m.Function):
            symbol.inline |= earlier.inline
    header.symbols[symbol.name] = symbol


def add_typedef(header: m.Header, typedef: m.Typedef) -> None:
    earlier = header.types.setdefault(typedef.name, typedef)
    if earlier is typedef or typedef.name in m.names_in(typedef.type):
        return
    assert isinstance(earlier, m.Typedef)
    if earlier.place.file != m.BUILT_IN:
        _keep_if_unlike(header, typedef, earlier)
    # A header's own `typedef ... uint32_t` stands, unless it only repeats ours.
    elif header.resolve(typedef.type) != header.resolve(earlier.type):
        del header.types[typedef.name]
        header.types[typedef.name] = typedef


def _keep_if_unlike(header: m.Header, loser: m.Typed, winner: m.Typed) -> None:
    lost, kept = (spell(_meaning(header, each.type)) for each in (loser, winner))
    if lost != kept and loser.place.file != winner.place.file:
        shadow(header, loser.name, loser.place, [lost])


def _meaning(header: m.Header, type_: m.Type) -> m.Type:
    """The type without its outer typedefs and the names of its parameters."""
    type_ = header.resolve(type_)
    if isinstance(type_, m.Pointer):
        return replace(type_, target=_meaning(header, type_.target))
    if isinstance(type_, m.Array):
        return replace(type_, item=_meaning(header, type_.item))
    if isinstance(type_, m.Signature):
        parameters = tuple(m.Parameter("", header.resolve(p.type)) for p in type_.parameters)
        return replace(type_, result=header.resolve(type_.result), parameters=parameters)
    return type_
