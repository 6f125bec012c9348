"""What C's naming habits say about a declaration.

A match excuses a change, so a name in doubt does not match.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile

from nnffi.cheader import target
from nnffi.cheader.layout import Layouts
from nnffi.cheader.model import Array, Constant, Field, Header

_PARTS = "MAJOR MINOR MICRO PATCH PATCHLEVEL RELEASE REVISION SUBREVISION TWEAK BUILD".split()
_FORMS = "NUM NUMBER STRING STR TEXT CODE HEX ID INT SONUM DLLNUM NOW CURRENT LATEST".split()
_VERSION = re.compile(rf"(VERSION|VERNUM|(^|_)VER)(_?({'|'.join(_PARTS + _FORMS)}))*$")
_PART = re.compile(rf"_({'|'.join(_PARTS)})(?=_|$)")
_STAMP = re.compile(r"_(SOURCE_ID|TIMESTAMP|COPYRIGHT|(RELEASE|BUILD)_DATE)$")
# `OPT_HTTP_VERSION` is the number of an option, not a version.
_SELECTOR = re.compile(r"(OPT|OPTION|INFO|ATTR|ATTRIBUTE|PARAM|PROP|FLAG|KEY|_ERR|ERROR)_")

_COUNT_WORDS = frozenset("LAST LASTENTRY LASTONE COUNT MAX END NUM NUMBER NB N SENTINEL".split())
_COUNT_FILLERS = frozenset("OF TYPE TYPES KIND KINDS ENUM VALUE VALUES ENTRY ID".split())
_PEERS = {
    "MAX": {"MIN", "SUM", "AVG", "AVERAGE", "MEAN"},
    "END": {"SET", "CUR", "BEGIN", "START"},
    "COUNT": {"SUM"},
}

_SPARE_WORDS = frozenset("RESERVED UNUSED RSVD RESV".split())
_PADDING_WORDS = frozenset("PAD PADDING SPARE DUMMY FILLER".split())


def words_of(name: str) -> list[str]:
    """`lib_maxSize2` is LIB, MAX, SIZE, 2."""
    return [word.upper() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


class Versions:
    """Which constants tell a library's version, and whether it went up."""

    def __init__(self, pairs: Sequence[tuple[Constant, Constant]]) -> None:
        self._numbers: dict[str, dict[str, int]] = {}
        """For each version that comes in parts, how far each part rose."""
        for old, new in pairs:
            part = _PART.search(old.name.upper())
            if part and isinstance(old.value, int) and isinstance(new.value, int):
                self._numbers.setdefault(_stem(old.name), {})[part[1]] = new.value - old.value

    def is_one(self, old: Constant, new: Constant) -> bool:
        name = old.name.upper()
        if _SELECTOR.search(name):
            return False
        if isinstance(old.value, str) and isinstance(new.value, str):
            numbered = _VERSION.search(name) and re.search(r"\d", old.value)
            return bool(numbered or _STAMP.search(name))
        # `ROW_MAJOR` has no `ROW_MINOR`.
        in_parts = _PART.search(name) and {"MAJOR", "MINOR"} <= self._parts(old).keys()
        return bool(in_parts or _VERSION.search(name))

    def went_up(self, old: Constant, new: Constant) -> bool:
        if isinstance(old.value, str) or isinstance(new.value, str):
            return True
        if not _PART.search(old.name.upper()):
            return new.value > old.value
        # A minor number falls when the major one rises.
        rises = self._parts(old)
        return next(rises[part] for part in _PARTS if rises.get(part)) > 0

    def _parts(self, constant: Constant) -> dict[str, int]:
        return self._numbers.get(_stem(constant.name), {})


def _stem(name: str) -> str:
    return _PART.sub("", name.upper(), count=1)


def closing_count(members: Sequence[Constant]) -> Constant | None:
    """The enumerator that only marks where the others end."""
    # One that forces the enum's size may follow it.
    members = [member for member in members if int(member.value) < 0x7FFFFFFF]
    if len(members) < 2:
        return None
    *others, last = members
    names, words = [words_of(member.name) for member in others], words_of(last.name)
    columns = map(set, zip(*(name[:-1] for name in names)))
    shared = [column.pop() for column in takewhile(lambda column: len(column) == 1, columns)]
    # After the prefix of the rest, `OPT_MAX_SIZE` is one more option, unlike `OPT_MAX`.
    if shared and words[: len(shared)] == shared:
        words = words[len(shared) :]
        if not _COUNT_WORDS.issuperset(set(words) - _COUNT_FILLERS):
            return None
    marks = _COUNT_WORDS.intersection(words)
    # Beside `REDUCE_SUM`, `REDUCE_MAX` is an operation. A bound such as `OP_MIN` is an alias.
    peers = {peer for mark in marks for peer in _PEERS.get(mark, ())}
    values = [member.value for member in others]
    for name, member in zip(names, others):
        if not peers.isdisjoint(name[-1:]) and values.count(member.value) == 1:
            return None
    return last if marks else None


def counts_macros(old: Constant, new: Constant, before: Header, after: Header) -> bool:
    """Whether a macro such as `OPT_LAST` closes a numbered list, and rose as the list grew."""
    stem, _, word = old.name.rpartition("_")
    if word not in _COUNT_WORDS or isinstance(old.value, str) or isinstance(new.value, str):
        return False
    was, now = (
        [
            macro
            for name, macro in header.macros.items()
            if isinstance(macro, Constant) and isinstance(macro.value, int)
            if name.startswith(f"{stem}_") and name != old.name
        ]
        for header in (before, after)
    )
    tops = [max((int(macro.value) for macro in each), default=0) for each in (was, now)]
    follows = old.value - tops[0] == new.value - tops[1] in (0, 1)
    return follows and new.value > old.value and closing_count([*was, old]) is old


def is_reserved(field: Field, layouts: Layouts) -> bool:
    words = [word for word in words_of(field.name) if word.isalpha()]
    if not _SPARE_WORDS.isdisjoint(words):
        return True
    if _PADDING_WORDS.isdisjoint(words):
        return False
    if field.name.startswith("_"):
        return True
    # A convolution has a `padding` too, and a `pad_left`. Filler is bytes, or unsigned.
    type_ = layouts.header.resolve(field.type)
    if isinstance(type_, Array) and layouts.primitive(type_.item).endswith("char"):
        return True
    item = type_.item if isinstance(type_, Array) else type_
    primitive = "" if layouts.header.tagged(item) else layouts.primitive(item)
    plain = target.is_unsigned(primitive) or primitive.endswith("char")
    return len(words) == 1 and (plain or field.name[-1].isdigit() or "PAD" not in words[0])
