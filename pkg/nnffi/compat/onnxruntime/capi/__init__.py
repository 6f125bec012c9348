"""Where programs look for the official package's exceptions and classes."""

from nnffi.compat.onnxruntime.capi import onnxruntime_pybind11_state

__all__ = ["onnxruntime_pybind11_state"]
