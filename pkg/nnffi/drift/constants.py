"""Changes to enumerators and macros."""

from __future__ import annotations

import re
from collections.abc import Iterator

from nnffi.cheader.model import BUILT_IN, Alias, Constant, Enum, Header, Macro, Named, Unanalysed
from nnffi.drift.changes import Change, Verdict, listed
from nnffi.drift.pairing import Pairing

_PART = "MAJOR|MINOR|PATCH|PATCHLEVEL|MICRO|TWEAK|RELEASE|REVISION|SUBREVISION|BUILD"
_VERSION = re.compile(
    rf"(VERSION|VERNUM|(^|_)VER)(_?({_PART}|NUM|NUMBER|STRING|STR|TEXT|CODE|HEX|ID|INT|SONUM|DLLNUM))*$"
    r"|_(MAJOR|MINOR|PATCH|PATCHLEVEL|SOURCE_ID|TIMESTAMP|COPYRIGHT|(RELEASE|BUILD)_DATE)$",
    re.IGNORECASE,
)
_COUNT = re.compile(
    r"(^|_)(LAST|LASTENTRY|LASTONE|COUNT|MAX|END|NUM|NB|N|SENTINEL)(_|$)|[a-z](Last|Count|Max|End)$"
)


def _find(header: Header, name: str) -> Macro | None:
    return header.enumerators.get(name) or header.macros.get(name)


def _value(macro: Macro) -> int | str:
    return (
        macro.value
        if isinstance(macro, Constant)
        else macro.target
        if isinstance(macro, Alias)
        else macro.digest
    )


def enum_changes(pairing: Pairing, enum: Enum) -> Iterator[Change]:
    old, new = pairing.old, pairing.new
    successor = new.types.get(pairing.successor.get(enum.name, ""))
    if not isinstance(successor, Enum):
        # An enum with no name is known by its members.
        survivors = {member.name for member in enum.members} & new.enumerators.keys()
        candidates = new.types.values() if survivors else ()
        successor = next(
            (
                e
                for e in candidates
                if isinstance(e, Enum) and any(m.name in survivors for m in e.members)
            ),
            None,
        )
    elif enum.members and successor.members:
        sizes = (
            pairing.old_layouts.measure(Named(enum.name))[0],
            pairing.new_layouts.measure(Named(successor.name))[0],
        )
        if sizes[0] != sizes[1]:
            message = f"was {sizes[0]} bytes, is {sizes[1]}"
            yield Change(
                "enum-size-changed",
                Verdict.BINARY,
                enum.label,
                message,
                successor.place,
                *sizes,
                [enum.name],
            )
    members = successor.members if successor else []
    added = {member.name: member for member in members if not _find(old, member.name)}
    by_value = {member.value: member for member in reversed(added.values())}
    renumbered = [
        (m, now)
        for m in enum.members
        if isinstance(now := _find(new, m.name), Constant) and now.value != m.value
    ]
    if renumbered and members:
        was, now = renumbered[-1]
        closes = was is enum.members[-1] and now is members[-1] and _COUNT.search(was.name)
        if closes and int(now.value) > int(was.value):
            yield _renumbering(
                "enum-count-changed", Verdict.COMPATIBLE, was.name, [renumbered.pop()]
            )
    taken = {now.value for _, now in renumbered}
    for member in enum.members:
        found = _find(new, member.name)
        if isinstance(found, Constant):
            continue
        if found:
            yield _unanalysed(member, found)
        elif heir := by_value.pop(member.value, None):
            del added[heir.name]
            yield Change(
                "enumerator-renamed",
                Verdict.SOURCE,
                member.name,
                f"is now {heir.name}",
                heir.place,
                member.name,
                heir.name,
                [member.name],
            )
        elif member.value in taken:
            change = _renumbering(
                "enumerator-removed",
                Verdict.BINARY,
                member.name,
                renumbered,
                "was removed; this moves ",
            )
            change.damaged.append(member.name)
            renumbered, taken = [], set()
            yield change
        else:
            yield Change(
                "enumerator-removed",
                Verdict.BINARY,
                member.name,
                f"was removed; its value was {member.value}",
                member.place,
                member.value,
                None,
                [member.name],
            )
    old_values = {was.value for was, _ in renumbered}
    if inserted := next((member for member in added.values() if member.value in old_values), None):
        del added[inserted.name]
        change = _renumbering(
            "enumerator-inserted",
            Verdict.BINARY,
            inserted.name,
            renumbered,
            f"was inserted as {inserted.value}; this moves ",
        )
        change.place = inserted.place
        yield change
    elif renumbered:
        yield _renumbering(
            "enumerator-value-changed", Verdict.BINARY, renumbered[0][0].name, renumbered
        )
    for member in added.values():
        yield Change(
            "declaration-added",
            Verdict.COMPATIBLE,
            member.name,
            "is a new enumerator",
            member.place,
            None,
            member.value,
        )


def _renumbering(
    rule: str,
    verdict: Verdict,
    subject: str,
    pairs: list[tuple[Constant, Constant]],
    lead: str = "moved ",
) -> Change:
    was, now = pairs[0]
    message = lead + listed([f"{a.name} from {a.value} to {b.value}" for a, b in pairs], 3)
    return Change(
        rule, verdict, subject, message, now.place, was.value, now.value, [a.name for a, _ in pairs]
    )


def _unanalysed(old: Macro, new: Macro | None) -> Change:
    message = f"cannot be analysed, and {'changed' if new else 'is gone'}"
    return Change(
        "unanalysed-changed",
        Verdict.UNCHECKED,
        old.name,
        message,
        (new or old).place,
        _value(old),
        _value(new) if new else None,
        [old.name],
    )


def macro_changes(pairing: Pairing) -> Iterator[Change]:
    old, new = pairing.old, pairing.new
    pairs = [(macro, _find(new, name)) for name, macro in old.macros.items()]
    # A minor number falls when the major one rises.
    advanced = any(
        now and _VERSION.search(was.name) and _rises(_value(was), _value(now)) for was, now in pairs
    )
    for was, now in pairs:
        name = was.name
        if now is None and (name in new.symbols or name in new.types):
            continue
        if isinstance(was, Unanalysed) or isinstance(now, Unanalysed):
            if now is None or _value(was) != _value(now):
                yield _unanalysed(was, now)
        elif now is None:
            yield Change(
                "constant-removed",
                Verdict.SOURCE,
                name,
                f"was removed; it was {_value(was)}",
                was.place,
                _value(was),
                None,
                [name],
            )
        elif not _same(_value(was), _value(now)):
            a, b = _value(was), _value(now)
            if isinstance(was, Constant) and _VERSION.search(name):
                rule, verdict = (
                    "version-changed",
                    Verdict.COMPATIBLE if advanced or isinstance(b, str) else Verdict.BINARY,
                )
            else:
                rule, verdict = (
                    "constant-changed",
                    Verdict.SOURCE if isinstance(was, Alias) else Verdict.BINARY,
                )
            yield Change(rule, verdict, name, f"was {a}, is {b}", now.place, a, b, [name])
    for name, macro in new.macros.items():
        if macro.place.file != BUILT_IN and not _find(old, name) and name not in old.symbols:
            # A new pragma changes what follows it, in a way that is not modelled.
            if name.startswith("pragma_") and isinstance(macro, Unanalysed):
                yield _unanalysed(macro, macro)
            else:
                yield Change(
                    "declaration-added", Verdict.COMPATIBLE, name, "is a new macro", macro.place
                )


def _rises(old: int | str, new: int | str) -> bool:
    return isinstance(old, int) and isinstance(new, int) and new > old


def _same(old: int | str, new: int | str) -> bool:
    """Floating literals are the same if their values are."""
    try:
        return old == new or (
            isinstance(old, str)
            and isinstance(new, str)
            and float(old.rstrip("fFlL")) == float(new.rstrip("fFlL"))
        )
    except ValueError:
        return False
