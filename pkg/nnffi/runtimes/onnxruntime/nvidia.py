"""Load NVIDIA's libraries from where pip puts them, which the system's loader does not search."""

from __future__ import annotations

import os
import sys
from functools import cache
from pathlib import Path

from nnffi.core.host import ffi

# Each comes after those that it needs.
_LIBRARIES = """cudart nvJitLink nvrtc cublasLt cublas curand cufft cudnn nvinfer nvinfer_plugin
    nvonnxparser""".split()
_FOLDERS = ("nvidia/*/lib", "tensorrt_libs")


@cache
def preload() -> list[object]:
    """A loaded library satisfies later requests for its name."""
    folders = [
        found for entry in sys.path for name in _FOLDERS for found in sorted(Path(entry).glob(name))
    ]
    loaded = {}
    for name in _LIBRARIES:
        for path in (path for folder in folders for path in folder.glob(f"lib{name}.so.*")):
            try:
                if path.name not in loaded:
                    loaded[path.name] = ffi.dlopen(
                        str(path.absolute()), os.RTLD_LAZY | os.RTLD_NODELETE
                    )
            except OSError:
                continue  # If the provider needs it, its own failure will name it.
    return list(loaded.values())
