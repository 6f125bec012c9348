"""Samsung ONE's runtime, onert: `.circle` and `.tflite` models, and nnpackage folders."""

from nnffi.runtimes.onert.native import NativeSession

__all__ = ["NativeSession"]
