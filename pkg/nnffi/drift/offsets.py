"""Look-ups among a record's members by offset."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from nnffi.cheader.layout import Member


class Spans:
    """The bits that some members cover."""

    def __init__(self, members: list[Member]) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end in sorted((m.offset, m.offset + m.width) for m in members):
            if self._ends and start <= self._ends[-1]:
                self._ends[-1] = max(self._ends[-1], end)
            else:
                self._starts.append(start)
                self._ends.append(end)

    def room_at(self, offset: int) -> int:
        """How many bits in a row are covered, from this one on."""
        index = bisect_right(self._starts, offset)
        return max(self._ends[index - 1] - offset, 0) if index else 0


class ByOffset:
    """The names of some members, in the order that they lie in."""

    def __init__(self, names: list[str], members: dict[str, Member]) -> None:
        self._names = sorted(names, key=lambda name: members[name].offset)
        self._offsets = [members[name].offset for name in self._names]

    def starting_at(self, member: Member) -> list[str]:
        return self._names[bisect_left(self._offsets, member.offset) :]
