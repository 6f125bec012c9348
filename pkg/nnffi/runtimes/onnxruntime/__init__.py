"""ONNX Runtime: `.onnx` and `.ort` models."""

from __future__ import annotations

from nnffi.runtimes.onnxruntime.control import RunOptions
from nnffi.runtimes.onnxruntime.engine import end_profiling, session_providers
from nnffi.runtimes.onnxruntime.providers import (
    CUDAProviderOptions,
    TensorRTProviderOptions,
    available_providers,
)

__all__ = [
    "CUDAProviderOptions",
    "RunOptions",
    "TensorRTProviderOptions",
    "available_providers",
    "end_profiling",
    "session_providers",
]
