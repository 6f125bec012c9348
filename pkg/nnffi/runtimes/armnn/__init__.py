"""Arm NN: `.tflite` models on Arm NN itself, its TFLite delegate, and the hardware for both."""

from __future__ import annotations

from nnffi.runtimes.armnn.backends import available_backends
from nnffi.runtimes.armnn.delegate import Delegate
from nnffi.runtimes.armnn.hardware import is_gpu_acc_supported, is_neon_detected

__all__ = ["Delegate", "available_backends", "is_gpu_acc_supported", "is_neon_detected"]
