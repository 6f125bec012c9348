"""The official package's exceptions. Each is an `nnffi.Error` too."""

from __future__ import annotations

import nnffi


class Fail(nnffi.Error): ...


class InvalidArgument(nnffi.InputError): ...


class NoSuchFile(nnffi.ModelError): ...


class NoModel(nnffi.ModelError): ...


class EngineError(nnffi.Error): ...


class RuntimeException(nnffi.Error): ...


class InvalidProtobuf(nnffi.ModelError): ...


class ModelLoaded(nnffi.Error): ...


class NotImplemented(nnffi.Error): ...


class InvalidGraph(nnffi.ModelError): ...


class EPFail(nnffi.Error): ...


# By `OrtErrorCode`, from 1.
_BY_CODE = (
    Fail, InvalidArgument, NoSuchFile, NoModel, EngineError, RuntimeException,
    InvalidProtobuf, ModelLoaded, NotImplemented, InvalidGraph, EPFail,
)  # fmt: skip


def official(error: nnffi.Error) -> Exception:
    """The exception that the official package raises for this cause."""
    native = error.__cause__ if isinstance(error, nnffi.ModelError) else error
    if isinstance(native, nnffi.NativeError):
        return (_BY_CODE[native.code - 1] if 0 < native.code <= len(_BY_CODE) else Fail)(str(error))
    for ours, theirs in (
        (nnffi.InputError, InvalidArgument),
        (FileNotFoundError, NoSuchFile),
        (nnffi.ModelError, InvalidProtobuf),
        (nnffi.CancelledError, Fail),
    ):
        if isinstance(error, ours):
            return theirs(str(error))
    return error
