"""Native memory for tensors: aligned, uninitialised, and alive for as long as any view of it."""

from __future__ import annotations

import gc
import sys
import time

from nnffi.core.host import PYPY, ffi, libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ALIGNMENT = 64
# From about this size the C library maps fresh pages, and touching them costs more than a run.
POOLED_FROM = 1 << 20
_SPARE_BLOCKS = 64
_SPARE_BYTES = 64 << 20
# PyPy frees results in batches, so more of them come back at once.
_SPARE_OF_THE_LARGEST = 8 if PYPY else 2
_FRESH_BYTES_PER_SECOND = 4e9
_HUGE_PAGE, _MADV_HUGEPAGE = 2 << 20, 14


def allocate(nbytes: int) -> Any:
    """A writable buffer."""
    return ffi.buffer(_block(nbytes), nbytes)


def _block(nbytes: int) -> Any:
    alignment = _HUGE_PAGE if nbytes >= 2 * _HUGE_PAGE else ALIGNMENT
    # Some kernels, XNNPACK's among them, read a few bytes past the end of a tensor.
    rounded = -(-(nbytes + ALIGNMENT) // alignment) * alignment
    if not (pointer := nbytes < 1 << 62 and libc.aligned_alloc(alignment, rounded)):
        raise MemoryError(f"cannot allocate {nbytes} bytes")
    if alignment == _HUGE_PAGE and sys.platform == "linux":
        libc.madvise(pointer, nbytes, _MADV_HUGEPAGE)
    # The size tells PyPy's collector how much memory hangs on this object.
    return ffi.gc(pointer, libc.free, nbytes)


class Pool:
    """Keeps a few large blocks that results no longer use, for the next results."""

    def __init__(self) -> None:
        self._spare: dict[int, tuple[int, Any]] = {}
        self._limit = _SPARE_BYTES
        self._lent, self._collection_seconds = 0, 0.0

    def allocate(self, nbytes: int) -> Any:
        if nbytes < POOLED_FROM:
            return allocate(nbytes)
        self._limit = self._limit and max(self._limit, _SPARE_OF_THE_LARGEST * nbytes)
        spare = self._take(nbytes) or (PYPY and self._collect() and self._take(nbytes))
        self._lent += nbytes
        block = spare[1] if spare else _block(nbytes)

        def recycle(_: object) -> None:
            self._keep(nbytes, block)

        return ffi.buffer(ffi.gc(ffi.cast("void *", block), recycle, nbytes), nbytes)

    def _take(self, nbytes: int) -> tuple[int, Any] | None:
        fitting = (key for key, (size, _) in self._spare.copy().items() if size == nbytes)
        return self._spare.pop(next(fitting, 0), None)

    def _collect(self) -> bool:
        """PyPy would find dropped results much later. Look now, if that beats touching new pages."""
        if (
            self._lent < max(self._limit, self._collection_seconds * _FRESH_BYTES_PER_SECOND)
            or not gc.isenabled()
        ):
            return False
        start = time.perf_counter()
        gc.collect()
        self._lent, self._collection_seconds = 0, time.perf_counter() - start
        return True

    def _keep(self, nbytes: int, block: Any) -> None:
        self._spare[id(block)] = nbytes, block
        total = 0
        for count, (key, (size, _)) in enumerate(reversed(self._spare.copy().items())):
            total += size
            if (count >= _SPARE_BLOCKS or total > self._limit) and (
                old := self._spare.pop(key, None)
            ):
                ffi.release(old[1])

    def close(self) -> None:
        self._limit = 0
        self._spare.clear()
