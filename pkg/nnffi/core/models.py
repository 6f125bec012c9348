"""`Model`: the file, folder or bytes that a session is loaded from."""

from __future__ import annotations

import os
import stat

from nnffi.core.errors import ModelError, ModelNotFoundError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HEAD_BYTES = 256
_IMPOSTORS = {
    b"version https://git-lfs": "a Git LFS pointer, not a model; fetch the model with `git lfs pull`",
    b"<!doctype html": "an HTML page, not a model; download the raw file",
    b"<html": "an HTML page, not a model; download the raw file",
}


class Model:
    """A model that exists and is not empty. Exactly one of `path` and `data` is set.

    `path` is absolute, so that a later change of working directory does not matter.
    """

    def __init__(self, source: Any) -> None:
        self.path: str | None = None
        self.data: bytes | None = None
        self.is_folder = False
        self.version: tuple[int, int] | None = None
        """A file's size and time of change."""
        if isinstance(source, (str, os.PathLike)):
            self.path = absolute(source)
            self.label = f'"{os.fsdecode(source)}"'
            self.head = self._read_head(self.path)
        else:
            try:
                self.data = source if type(source) is bytes else memoryview(source).tobytes()
            except TypeError:
                raise ModelError(
                    f"a model is a path or bytes, got {type(source).__name__}"
                ) from None
            self.label = "the model in memory"
            self.head = self.data[:_HEAD_BYTES]
        if not self.head and not self.is_folder:
            raise self.error("it is empty")
        start = self.head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
        for mark, what in _IMPOSTORS.items():
            if start.startswith(mark):
                raise self.error(f"it is {what}")

    def error(self, reason: object) -> ModelError:
        return ModelError(f"cannot load {self.label}: {reason}")

    def read(self) -> bytes:
        """All of the model's bytes."""
        return self.data if self.data is not None else self._read(self.path or "", -1)

    def tail(self, size: int) -> bytes:
        """The model's last bytes."""
        if self.data is not None or not self.version:
            return (self.data or b"")[-size:]
        return self._read(self.path or "", size, max(0, self.version[0] - size))

    def _read_head(self, path: str) -> bytes:
        try:
            status = os.stat(path)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            raise ModelNotFoundError(f"cannot load {self.label}: there is no such file") from None
        except OSError as error:
            raise self.error(error.strerror) from None
        self.is_folder = stat.S_ISDIR(status.st_mode)
        if self.is_folder:
            return b""
        if not stat.S_ISREG(status.st_mode):
            raise self.error("it is not a regular file; read it and pass the bytes")
        self.version = status.st_size, status.st_mtime_ns
        return self._read(path, _HEAD_BYTES)

    def _read(self, path: str, size: int, start: int = 0) -> bytes:
        try:
            with open(path, "rb") as file:
                file.seek(start)
                return file.read(size)
        except OSError as error:
            raise self.error(error.strerror) from None


def absolute(path: Any) -> str:
    """Unlike `abspath`, this leaves `..` alone, which may follow a symbolic link."""
    name = os.fsdecode(path)
    return name if os.path.isabs(name) else os.path.join(os.getcwd(), name)
