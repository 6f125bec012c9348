"""Changes to enumerators and macros."""

from __future__ import annotations

from collections.abc import Iterator

from nnffi.cheader.model import BUILT_IN, Alias, Constant, Enum, Header, Macro, Named, Unanalysed
from nnffi.drift.changes import Change, Verdict, listed
from nnffi.drift.naming import Versions, closing_count, counts_macros
from nnffi.drift.pairing import Pairing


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
        homes = (pairing.new_enum_of.get(member.name) for member in enum.members)
        successor = next(filter(None, homes), None)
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
    if renumbered:
        was, now = renumbered[-1]
        closes = was is closing_count(enum.members) and isinstance(now.value, int)
        # If others moved too, the count moved with them.
        if closes and len(renumbered) == 1 and now in members and int(now.value) > int(was.value):
            yield _renumbering("enum-count-changed", Verdict.COMPATIBLE, was.name, renumbered)
            renumbered = []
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
    versions = Versions(
        [(a, b) for a, b in pairs if isinstance(a, Constant) and isinstance(b, Constant)]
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
            rule, verdict = _judge(was, now, versions, pairing)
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


def _judge(old: Macro, new: Macro, versions: Versions, pairing: Pairing) -> tuple[str, Verdict]:
    if isinstance(old, Constant) and isinstance(new, Constant):
        if versions.is_one(old, new):
            return "version-changed", Verdict.COMPATIBLE if versions.went_up(
                old, new
            ) else Verdict.BINARY
        if counts_macros(old, new, pairing.old, pairing.new):
            return "enum-count-changed", Verdict.COMPATIBLE
    return "constant-changed", Verdict.SOURCE if isinstance(old, Alias) else Verdict.BINARY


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
