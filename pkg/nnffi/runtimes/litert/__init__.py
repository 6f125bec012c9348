"""LiteRT: `.tflite` models, and the host of TFLite delegates."""

from __future__ import annotations

from nnffi.runtimes.litert.delegate import Delegate

__all__ = ["Delegate"]
