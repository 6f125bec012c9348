"""Native memory for tensors: aligned, uninitialised, and alive for as long as any view of it."""

from __future__ import annotations

from nnffi.core.host import ffi, libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ALIGNMENT = 64
# From about this size the C library maps fresh pages, and touching them costs more than a run.
POOLED_FROM = 1 << 20
_SPARE_BLOCKS = 16
_SPARE_BYTES = 64 << 20


def allocate(nbytes: int) -> Any:
    """A writable buffer."""
    return ffi.buffer(_block(nbytes), nbytes)


def _block(nbytes: int) -> Any:
    pointer = nbytes < 1 << 62 and libc.aligned_alloc(ALIGNMENT, (nbytes | (ALIGNMENT - 1)) + 1)
    if not pointer:
        raise MemoryError(f"cannot allocate {nbytes} bytes")
    # The size tells PyPy's collector how much memory hangs on this object.
    return ffi.gc(pointer, libc.free, nbytes)


class Pool:
    """Keeps a few large blocks that results no longer use, for the next results."""

    def __init__(self) -> None:
        self._spare: dict[int, tuple[int, Any]] = {}
        self._limit = _SPARE_BYTES

    def allocate(self, nbytes: int) -> Any:
        if nbytes < POOLED_FROM:
            return allocate(nbytes)
        fitting = (key for key, (size, _) in self._spare.copy().items() if size == nbytes)
        spare = self._spare.pop(next(fitting, 0), None)
        block = spare[1] if spare else _block(nbytes)

        def recycle(_: object) -> None:
            self._keep(nbytes, block)

        return ffi.buffer(ffi.gc(ffi.cast("void *", block), recycle, nbytes), nbytes)

    def _keep(self, nbytes: int, block: Any) -> None:
        self._spare[id(block)] = nbytes, block
        self._limit = self._limit and max(self._limit, 2 * nbytes)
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
