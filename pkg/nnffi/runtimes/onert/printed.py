"""Read the reason that onert prints for a failure. It has no other way to give one."""

from __future__ import annotations

import os
import tempfile

from nnffi.core import process
from nnffi.core.errors import NativeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_OPENINGS = (
    b"Fail to load model:",
    b"Error during model loading :",
    b"Error during model prepare :",
    b"Error during nnfw_session::run :",
)
_redirecting = process.Lock()


def printed_by(action: Callable[[], object]) -> str:
    """Standard error belongs to the whole process, so whatever else is written to it is passed on."""
    reasons = []
    try:
        with _redirecting, tempfile.TemporaryFile() as trap, open(os.dup(2), "wb") as real:
            try:
                os.dup2(trap.fileno(), 2)
                action()
            except NativeError:
                pass
            finally:
                os.dup2(real.fileno(), 2)
            trap.seek(0)
            for line in trap:
                if line.startswith(_OPENINGS):
                    reasons.append(line.partition(b": ")[2].strip())
                else:
                    real.write(line)
    except OSError:
        pass
    return b"; ".join(reasons).decode(errors="replace")
