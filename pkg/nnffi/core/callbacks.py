"""Carries an exception from a Python callback, across C, to the caller of the run."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Faults:
    """Exceptions raised in callbacks since the last `raise_pending`. Any thread may add one."""

    def __init__(self) -> None:
        self.pending: list[BaseException] = []

    def callback(
        self, ffi: Any, ctype: Any, function: Callable[..., Any], on_error: Any = None
    ) -> Any:
        """A C function pointer that returns `on_error` if `function` raises. Keep it alive."""
        pending = self.pending

        def keep(_kind: object, error: BaseException, traceback: Any) -> None:
            pending.append(error.with_traceback(traceback))

        return ffi.callback(ctype, function, error=on_error, onerror=keep)

    def raise_pending(self) -> None:
        """Raise the first exception, and forget those that followed from it."""
        if self.pending:
            try:
                raise self.pending[0]
            finally:
                self.pending.clear()
