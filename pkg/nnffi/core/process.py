"""Forks and exit. Each waits until no other thread is inside a runtime, and keeps them out.

A runtime's locks would be copied into a child while held, and its statics destroyed at exit
while in use.
"""

from __future__ import annotations

import atexit
import os
import time
from _thread import RLock, get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PATIENCE = 30.0
"""Seconds that a fork or the exit waits for running calls."""

generation = 0
"""How many forks lie between the first process and this one."""
trusted_from = 0
"""Native state of an earlier generation was copied in mid-call, and must not be used."""
stopper = 0
"""The thread that is forking or exiting."""

recalls: list[Callable[[float], bool]] = []
"""Each ends some calls that bypass `enter`, by a deadline, and says whether it did."""
before_fork: list[Callable[[], object]] = []
at_exit: list[Callable[[], object]] = []
"""Run last to first with every other thread out, once every handle is closed."""
at_exit_first: list[Callable[[], object]] = []

_modules: dict[str, Any] = {}
_inside: list[int] = []
_postponed: list[Callable[[], object]] = []
_forking = RLock()
_exiting = False
_quiet = True


def enter(wait: bool = True) -> bool:
    """Announce native calls by this thread. Without `wait`, give up during a fork or the exit."""
    me = get_ident()
    while True:
        _inside.append(me)
        if not stopper or stopper == me or _inside.count(me) > 1:
            return True
        _inside.remove(me)
        if not wait:
            return False
        if _exiting:
            raise SystemExit  # Ends a daemon thread in silence.
        time.sleep(0.001)


def another_is_exiting() -> bool:
    return _exiting and stopper != get_ident()


def leave() -> None:
    _inside.remove(get_ident())


def run_soon(action: Callable[[], object]) -> None:
    """Make native calls now, or after the fork in progress. Never blocks: finalisers use it."""
    if enter(wait=False):
        try:
            action()
        finally:
            leave()
    else:
        _postponed.append(action)
        if not stopper:
            _run_postponed()


def _run_postponed() -> None:
    while not stopper:
        try:
            action = _postponed.pop(0)
        except IndexError:
            return
        run_soon(action)


def _stop_others() -> bool:
    global stopper
    stopper = get_ident()
    deadline = time.monotonic() + PATIENCE
    while any(thread != stopper for thread in tuple(_inside)):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.0002)
    return all(recall(deadline) for recall in recalls)


def _before_fork() -> None:
    global _quiet
    _forking.acquire()
    _quiet = False
    _quiet = _stop_others() and stopper not in _inside
    for action in before_fork if _quiet else ():
        action()


def _after_fork_in_parent() -> None:
    global stopper
    if not _exiting:
        stopper = 0
    _forking.release()
    _run_postponed()


def _after_fork_in_child() -> None:
    global generation, trusted_from, stopper, _forking, _exiting
    generation += 1
    if not _quiet:
        trusted_from = generation
    stopper, _exiting, _forking = 0, False, RLock()
    _inside[:] = [thread for thread in _inside if thread == get_ident()]
    _run_postponed()


def _exit() -> None:
    global _exiting
    with _forking:
        _exiting = True
        if _stop_others():
            for action in (*at_exit_first, *reversed(at_exit)):
                action()


class Lock:
    """A re-entrant lock that a forked child finds unlocked."""

    def __init__(self) -> None:
        self._by_generation = {generation: RLock()}

    def __enter__(self) -> None:
        if generation not in self._by_generation:
            self._by_generation.setdefault(generation, RLock())
        self._by_generation[generation].acquire()

    def __exit__(self, *_: object) -> None:
        self._by_generation[generation].release()


class Calling:
    """`with Calling():` around native calls that belong to no handle."""

    def __enter__(self) -> None:
        enter()

    def __exit__(self, *_: object) -> None:
        leave()


def imported(name: str) -> Any:
    """A module that is left out of start-up. A fork in mid-import would leave its lock held."""
    if name not in _modules:
        with Calling():
            _modules[name] = __import__(name, fromlist=["__name__"])
    return _modules[name]


os.register_at_fork(
    before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
)
atexit.register(_exit)
