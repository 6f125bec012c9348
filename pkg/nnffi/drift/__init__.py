"""Two declaration models -> changes -> report."""

from nnffi.drift.changes import Change, Verdict
from nnffi.drift.outcome import Outcome, check

__all__ = ["Change", "Outcome", "Verdict", "check"]
