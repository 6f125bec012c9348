"""A drop-in for the `onnxruntime` package: `sys.modules["onnxruntime"] = nnffi.compat.onnxruntime`."""

from __future__ import annotations

import logging

import nnffi
from nnffi.compat.onnxruntime import capi
from nnffi.compat.onnxruntime.binding import IOBinding
from nnffi.compat.onnxruntime.options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
)
from nnffi.compat.onnxruntime.session import InferenceSession, ModelMetadata, NodeArg
from nnffi.compat.onnxruntime.values import OrtValue
from nnffi.runtimes.onnxruntime import available_providers as get_available_providers
from nnffi.runtimes.onnxruntime import environment, nvidia
from nnffi.runtimes.onnxruntime.providers import known_providers as get_all_providers

__all__ = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "capi",
    "disable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "get_version_string",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
]

__version__ = nnffi.raw("onnxruntime").version


def get_version_string() -> str:
    return __version__


def get_device() -> str:
    return "GPU" if "CUDAExecutionProvider" in get_available_providers() else "CPU"


def set_default_logger_severity(severity: int) -> None:
    if severity not in range(len(environment.LEVELS)):
        raise nnffi.OptionError(f"a severity is 0 (verbose) to 4 (fatal), got {severity!r}")
    logging.getLogger(environment.LOGGER).setLevel(environment.LEVELS[severity])


def set_default_logger_verbosity(verbosity: int) -> None:
    """Only debug builds of the runtime have verbosity levels, so this changes nothing."""


def disable_telemetry_events() -> None:
    environment.disable_telemetry()


def preload_dlls(*_: object, **__: object) -> None:
    nvidia.preload()
