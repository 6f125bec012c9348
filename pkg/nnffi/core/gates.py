"""Mutual exclusion that costs a hot call two list operations.

A `Gate` is a lock. Between its holders, it can lend a `Permit` to one prepared call. Whoever
takes the token from the permit's seat may make that call with no other check, because the token
is there only while the handle is live, the call is the runtime's current one, nobody else is
running it, and no fork or exit is under way. A hot path is:

    del seat[0]                     # IndexError: go through the gate instead
    try:
        status = function(*arguments)
    finally:
        seat.append(None)
        if waiting:
            permit.vacate()
"""

from __future__ import annotations

import sys
import time
from _thread import RLock, allocate_lock, get_ident

from nnffi.core import process
from nnffi.core.errors import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import TypeVar

    from nnffi.core.resources import Resource

    T = TypeVar("T")

_REENTERED = "this session is already running in this thread, and cannot be called from a callback"
_granted: set[Permit] = set()


class Permit:
    def __init__(self, resource: Resource) -> None:
        self.seat: list[None] = []
        self.waiting: list[Callable[[], object] | None] = []
        self.granted = False
        self._resource = resource

    def grant(self) -> None:
        self.waiting.clear()
        self.granted = True
        _granted.add(self)
        if not self._resource.hold(self, self.recall):
            self._revoked()
            return
        self.seat.append(None)
        if self.waiting or process.stopper:
            self.recall()

    def recall(self) -> None:
        """Revoke now, or as the running call ends."""
        self.waiting.append(None)
        self.vacate()

    def vacate(self) -> None:
        try:
            del self.seat[0]
        except IndexError:
            return
        self._revoked()

    def revoke(self, deadline: float = float("inf")) -> bool:
        """Revoke, waiting for the running call."""
        self.vacate()
        absences = 0
        while self.granted:
            revoked = allocate_lock()
            revoked.acquire()
            self.waiting.append(revoked.release)
            self.vacate()
            if not self.granted or revoked.acquire(True, 0.05):
                continue
            runners = self._runners()
            if get_ident() in runners:
                raise StateError(_REENTERED)
            if time.monotonic() > deadline:
                return False
            # Ctrl-C can land between taking the token and the `try` that returns it.
            absences = 0 if runners else absences + 1
            if absences == 3:
                self._revoked()
        return True

    def _revoked(self) -> None:
        waiting = self.waiting[:]
        _granted.discard(self)
        self._resource.drop(self)
        self.granted = False
        for wake in waiting:
            if wake:
                wake()

    def _runners(self) -> set[int]:
        """The threads that are in a hot path for this permit."""
        return {
            thread
            for thread, top in sys._current_frames().items()
            for frame in _stack(top)
            if "seat" in frame.f_code.co_varnames and frame.f_locals.get("seat") is self.seat
        }


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


class Gate:
    def __init__(self) -> None:
        self._lock = RLock()
        self._busy = False
        self._permit: Permit | None = None
        self._next: Permit | None = None

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """Call `function` with nobody else inside."""
        with self._lock:
            if self._busy and self._entered():
                raise StateError(_REENTERED)
            try:
                self._busy, self._next = True, None
                if self._permit and self._permit.granted:
                    self._permit.revoke()
                result = function(*arguments)
            finally:
                self._busy = False
            self._permit = self._next
            if self._permit:
                self._permit.grant()
            return result

    def _entered(self) -> bool:
        """On PyPy, Ctrl-C can land in a `finally` before it clears the flag. The stack is sure."""
        frames = _stack(sys._getframe(1).f_back)
        return any(f.f_code is Gate.call.__code__ and f.f_locals["self"] is self for f in frames)

    def lend(self, permit: Permit) -> None:
        """From inside `call`: grant this permit on the way out."""
        self._next = permit


def _revoke_all(deadline: float) -> bool:
    try:
        return all(permit.revoke(deadline) for permit in _granted.copy())
    except StateError:
        return False


process.recalls.append(_revoke_all)
