"""Changes to one struct or union."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from nnffi.cheader import target
from nnffi.cheader.layout import Layouts, Member, UnknownLayoutError
from nnffi.cheader.model import Named, Place, Record, Type, Typedef
from nnffi.cheader.spelling import spell
from nnffi.drift.changes import Change, Verdict, listed
from nnffi.drift.ownership import Ownership
from nnffi.drift.pairing import Pairing, signature_of

_RESERVED = re.compile(
    r"reserved|unused|padding|^_*(pad|spare|rsvd|resv|dummy|filler)(_|\d|$)", re.IGNORECASE
)


class OwnLayouts(Layouts):
    """The new header's layouts if no named type had changed size, so each shows its own changes."""

    def __init__(self, pairing: Pairing) -> None:
        super().__init__(pairing.new)
        self._pairing = pairing

    def measure(self, type_: Type) -> tuple[int, int]:
        if isinstance(type_, Named) and not is_member_body(type_.name):
            old = self._pairing.predecessor.get(type_.name)
            if old or isinstance(self._pairing.old.types.get(type_.name), Typedef):
                try:
                    return self._pairing.old_layouts.measure(Named(old or type_.name))
                except UnknownLayoutError:
                    pass
        return super().measure(type_)


def is_member_body(key: str) -> bool:
    """Whether this is an anonymous member, whose fields count as those of its container."""
    return bool(re.search(r"\.anonymous(#\d+)?\)$", key))


class RecordChanges:
    def __init__(
        self, pairing: Pairing, own: OwnLayouts, ownership: Ownership, old: Record, new: Record
    ) -> None:
        self._pairing, self._ownership, self._old, self._new = pairing, ownership, old, new
        self._layouts = pairing.old_layouts.of(old), own.of(new)
        self._before = {member.field.name: member for member in pairing.old_layouts.members(old)}
        self._after = {member.field.name: member for member in own.members(new)}
        self._slots = all(signature_of(pairing.old, m.field.type) for m in self._before.values())
        self._table = ownership.is_table(old)
        self._reserved = [m for name, m in self._before.items() if _RESERVED.search(name)]
        self._kept = [
            name for name in self._before if name in self._after and not _RESERVED.search(name)
        ]
        self._moved = [
            name for name in self._kept if self._before[name].offset != self._after[name].offset
        ]
        self._sizes = pairing.old_layouts.of(old).size, pairing.new_layouts.of(new).size

    def __iter__(self) -> Iterator[Change]:
        changes = [*self._retyped(), *self._reordered(), *self._gone_and_new()]
        yield from changes
        before, after = self._layouts
        explained = any(change.verdict is Verdict.BINARY for change in changes)
        grown = after.size > before.size and any(
            c.rule in ("field-appended", "union-member-added") for c in changes
        )
        realigned = before.align != after.align and not (grown and self._may_grow()[0])
        if not explained and (
            self._moved or realigned or (before.size != after.size and not grown)
        ):
            message = (
                f"its size was {self._sizes[0]}, is {self._sizes[1]}; "
                f"its alignment was {before.align}, is {after.align}"
            )
            values = self._sizes if before.size != after.size else (before.align, after.align)
            yield self._change(
                "layout-changed", Verdict.BINARY, "", message + self._shift(), values, self._moved
            )

    def _change(
        self,
        rule: str,
        verdict: Verdict,
        field: str,
        message: str,
        values: tuple[int | str | None, int | str | None],
        slots: list[str],
        place: Place | None = None,
    ) -> Change:
        label = self._old.label
        member = self._after.get(field) or self._before.get(field)
        damaged = (
            [f"{label}.{name}" for name in slots] if self._table and slots else [self._old.name]
        )
        place = place or (member.field.place if member else self._new.place)
        return Change(
            rule, verdict, f"{label}.{field}" if field else label, message, place, *values, damaged
        )

    def _position(self, member: Member) -> int:
        return member.offset // (
            8 * target.POINTER_SIZE if self._slots else 1 if member.field.bits else 8
        )

    def _where(self, member: Member) -> str:
        unit = "slot" if self._slots else "bit" if member.field.bits else "offset"
        return f"{unit} {self._position(member)}"

    def _move(self, name: str) -> str:
        before, after = self._before[name], self._after[name]
        return f"{name} from {self._where(before)} to {self._position(after)}"

    def _positions(self, name: str) -> tuple[int, int]:
        return self._position(self._before[name]), self._position(self._after[name])

    def _shift(self, moved: list[str] | None = None) -> str:
        moved = self._moved if moved is None else moved
        return (
            f"; this moves {listed([self._move(name) for name in moved[:1]] + moved[1:], 1)}"
            if moved
            else ""
        )

    def _moved_after(self, member: Member, side: dict[str, Member]) -> list[str]:
        return [name for name in self._moved if side[name].offset >= member.offset]

    def _retyped(self) -> Iterator[Change]:
        for name in self._kept:
            before, after = self._before[name], self._after[name]
            old, new = before.field, after.field
            verdict = self._pairing.difference(old.type, new.type)
            if old.bits != new.bits:
                message, verdict = f"was {before.width} bits wide, is {after.width}", Verdict.BINARY
                values: tuple[int | str, int | str] = before.width, after.width
            elif verdict is not None:
                message, values = (
                    self._pairing.explain(old.type, new.type),
                    (spell(old.type), spell(new.type)),
                )
            else:
                continue
            moved = self._moved_after(before, self._before) if before.width != after.width else []
            yield self._change(
                "field-type-changed",
                verdict,
                name,
                message + self._shift(moved),
                values,
                [name, *moved],
            )

    def _reordered(self) -> Iterator[Change]:
        kept = set(self._kept)
        order = [name for name in self._after if name in kept]
        moved = set(self._moved)
        if swapped := [a for a, b in zip(self._kept, order) if a != b and a in moved]:
            message = f"moved {listed([self._move(name) for name in swapped])}"
            place = self._after[swapped[0]].field.place
            yield self._change(
                "fields-reordered",
                Verdict.BINARY,
                "",
                message,
                self._positions(swapped[0]),
                swapped,
                place,
            )

    def _gone_and_new(self) -> Iterator[Change]:
        added = {name: member for name, member in self._after.items() if name not in self._before}
        at = {(member.offset, member.width): name for name, member in reversed(added.items())}
        for name, before in self._before.items():
            if name in self._after or _RESERVED.search(name):
                continue
            heir = added.get(at.get((before.offset, before.width), ""))
            same = heir and self._pairing.difference(before.field.type, heir.field.type) in (
                None,
                Verdict.COMPATIBLE,
            )
            if heir and same and not _RESERVED.search(heir.field.name):
                del added[heir.field.name]
                values = name, heir.field.name
                yield self._change(
                    "field-renamed",
                    Verdict.SOURCE,
                    name,
                    f"is now {heir.field.name}",
                    values,
                    [name],
                    heir.field.place,
                )
            else:
                moved = self._moved_after(before, self._before)
                message = f"was removed from {self._where(before)}{self._shift(moved)}"
                yield self._change(
                    "field-removed",
                    Verdict.BINARY,
                    name,
                    message,
                    (self._position(before), None),
                    [name, *moved],
                )
        yield from self._additions(list(added.values()))

    def _additions(self, added: list[Member]) -> Iterator[Change]:
        kept = sorted(
            (self._after[name].offset, self._after[name].offset + self._after[name].width)
            for name in self._kept
        )
        starts, ends = [start for start, _ in kept], list(accumulate((end for _, end in kept), max))
        same_size = self._layouts[0].size == self._layouts[1].size
        groups: dict[str, list[Member]] = {}
        for member in added:
            earlier = bisect_right(starts, member.offset)
            displaces = bool(self._moved) and self._after[self._moved[-1]].offset >= member.offset
            if not displaces and self._was_reserved(member):
                rule = "reserved-field-used"
            elif (earlier and ends[earlier - 1] > member.offset) or self._new.keyword == "union":
                rule = "union-member-added"
            elif earlier < len(starts):
                rule = "field-inserted"
            else:
                rule = "field-appended"
            if not (same_size and not displaces and _RESERVED.search(member.field.name)):
                groups.setdefault(rule, []).append(member)
        for rule, members in groups.items():
            yield self._addition(rule, members, same_size)

    def _addition(self, rule: str, members: list[Member], same_size: bool) -> Change:
        first = members[0]
        names = listed([member.field.name for member in members])
        where = f"at {self._where(first)}"
        moved = self._moved_after(first, self._after) if rule != "reserved-field-used" else []
        values = self._positions(moved[0]) if moved else self._sizes
        if moved:
            verdict, message = Verdict.BINARY, f"gained {names} {where}{self._shift(moved)}"
        elif rule == "reserved-field-used" or (rule == "union-member-added" and same_size):
            verdict, message = Verdict.COMPATIBLE, f"gained {names} {where}, and nothing moved"
        else:
            allowed, why = self._may_grow()
            verdict = Verdict.COMPATIBLE if allowed else Verdict.BINARY
            size = (
                "in what was padding"
                if same_size
                else f"growing from {self._sizes[0]} to {self._sizes[1]} bytes"
            )
            message = f"gained {names} {where}, {size}, and {why}"
        return self._change(rule, verdict, "", message, values, moved, first.field.place)

    def _was_reserved(self, member: Member) -> bool:
        end = member.offset
        for spare in self._reserved:
            if spare.offset <= end:
                end = max(end, spare.offset + spare.width)
        return end >= member.offset + max(member.width, 1)

    def _may_grow(self) -> tuple[bool, str]:
        pairing, ownership = self._pairing, self._ownership
        for container in ownership.containers.get(self._old.name, ()):
            successor = pairing.new.types.get(pairing.successor.get(container.name, ""))
            try:
                if isinstance(successor, Record) and container.keyword == "union":
                    if (
                        pairing.old_layouts.of(container).size
                        == pairing.new_layouts.of(successor).size
                    ):
                        continue
                elif self._sizes[0] == self._sizes[1]:
                    continue
            except UnknownLayoutError:
                pass
            return False, f"it lies inside {container.label}"
        why = ownership.why_it_may_grow(self._old)
        return bool(why), why or ownership.why_it_may_not(self._old)
