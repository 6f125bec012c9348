"""MindSpore Lite: `.ms` models."""

from __future__ import annotations

from nnffi.runtimes.mindspore.context import Context

__all__ = ["Context"]
