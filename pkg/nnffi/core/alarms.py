"""One thread for all deadlines. A thread for each would cost more than most runs."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from nnffi.core import process


class _Clock:
    def __init__(self) -> None:
        self.generation = process.generation
        self.alarms: dict[Callable[[], object], float] = {}
        self.next = float("inf")
        self.changed = threading.Event()
        threading.Thread(target=self._watch, name="nnffi-alarms", daemon=True).start()

    def _watch(self) -> None:
        while True:
            self.next = float("inf")
            self.changed.clear()
            now, soonest = time.monotonic(), float("inf")
            for action, deadline in self.alarms.copy().items():
                if deadline > now:
                    soonest = min(soonest, deadline)
                elif self.alarms.pop(action, None):
                    action()
            self.next = soonest
            self.changed.wait(min(soonest - now, threading.TIMEOUT_MAX))


_clock: _Clock | None = None
_starting = process.Lock()


def call_later(seconds: float, action: Callable[[], object]) -> Callable[[], object]:
    """Returns a function that calls the alarm off."""
    global _clock
    with _starting:
        if _clock is None or _clock.generation != process.generation:
            _clock = _Clock()
        clock = _clock
    deadline = clock.alarms[action] = time.monotonic() + seconds
    if deadline < clock.next:
        clock.changed.set()
    return lambda: clock.alarms.pop(action, None)
