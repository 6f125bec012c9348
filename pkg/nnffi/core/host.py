"""The interpreter and the C library that this process runs on."""

from __future__ import annotations

import os
import sys

from nnffi._ffi.core import ffi

__all__ = ["PYPY", "address", "allowed_cpus", "ffi", "libc"]

PYPY = sys.implementation.name == "pypy"
libc = ffi.dlopen(None)


def address(pointer: object) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def allowed_cpus() -> int | None:
    """How many CPUs this process may use, if that is fewer than the machine has."""
    mask = ffi.new("char[]", 1024)
    # PyPy has no os.sched_getaffinity.
    if sys.platform != "linux" or libc.sched_getaffinity(0, len(mask), mask):
        return None
    count = bin(int.from_bytes(ffi.buffer(mask)[:], "little")).count("1")
    return count if count < (os.cpu_count() or 0) else None
