"""One `nnfw_session`: a model loaded and prepared for one set of input shapes."""

from __future__ import annotations

import os
from math import prod

from nnffi.core import process
from nnffi.core.dtypes import DTYPES
from nnffi.core.errors import NativeError
from nnffi.core.resources import Resource
from nnffi.core.tensor import Tensor, empty
from nnffi.runtimes.onert import pools
from nnffi.runtimes.onert.library import GET_OUTPUT, LIBRARY, LOAD_BUFFER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from nnffi.runtimes.onert.custom import Callbacks
    from nnffi.runtimes.onert.package import Layout, Package

_TYPES = {"float32": 0, "int32": 1, "uint8": 2, "bool": 3, "int64": 5, "int8": 6}
"""NNFW_TYPE. onert passes other tensors as they are under any type but FLOAT32, and cannot describe them."""
_OTHER_TYPE = 1
_EXECUTORS = ("", "Linear", "Dataflow", "Parallel")
_compiling = process.Lock()
"""onert's backends and settings belong to the process, and have no lock of their own."""


def failure(status: int, step: str) -> NativeError:
    return NativeError("onert", status, f"{step} failed; onert wrote the reason to standard error")


def check(status: int, step: str) -> None:
    if status:
        raise failure(status, step)


class Compiled:
    """Loads the model at once. It closes with `owner`, or once it is disowned and no call uses it."""

    def __init__(
        self, owner: Resource, package: Package, layout: Layout | None, callbacks: Callbacks | None
    ) -> None:
        raw = LIBRARY.open()
        self.ffi, self.lib = raw.ffi, raw.lib
        self.package, self.layout, self.callbacks = package, layout, callbacks
        self.prepared = self.has_run = False
        self.resource = Resource(owner, label=owner.label)
        self.resource.keep((package, callbacks))
        self._slots = [
            (function, index, _TYPES.get(tensor.type, _OTHER_TYPE))
            for function, tensors in (
                (raw.lib.nnfw_set_input, package.inputs),
                (raw.lib.nnfw_set_output, package.outputs),
            )
            for index, tensor in enumerate(tensors)
        ]
        try:
            self._load(callbacks)
        except BaseException:
            self.resource.close()
            raise

    def _load(self, callbacks: Callbacks | None) -> None:
        created = self.ffi.new("nnfw_session **")
        with _compiling, _Environment(1):
            check(self.lib.nnfw_create_session(created), "creating a session")
        session = self.session = self.resource.own(created[0], self.lib.nnfw_close_session)
        self.package.write(self.layout)
        if callbacks is None and len(self.package.parts) == 1:
            # Circle's schema extends TensorFlow Lite's, so this reads both.
            data, load = self.package.parts[0].data, getattr(self.lib, LOAD_BUFFER)
            status = load(session, self.ffi.from_buffer(data), len(data))
            check(status, "loading the model")
            return
        # onert finds custom operators only for a model that came from a folder.
        import tempfile

        from nnffi.runtimes.onert import manifest

        if callbacks:
            callbacks.register(session)
        with tempfile.TemporaryDirectory(prefix="nnffi-") as folder:
            manifest.write(self.package, folder)
            check(
                self.lib.nnfw_load_model_from_file(session, os.fsencode(folder)),
                "loading the model",
            )

    def prepare(self, backends: list[str], threads: int) -> None:
        """After a failure, onert's session is good only for closing."""
        assert self.layout
        lib, session = self.lib, self.session
        if backends[:2] == ["ruy", "cpu"]:
            # onert gives every operator to the first backend, and ruy has only two.
            backends = ["cpu", "ruy", *backends[2:]]
            choices = ";".join(f"{n}=ruy" for n in _for_ruy(self.package))
            check(
                lib.nnfw_set_backends_per_operation(session, choices.encode()),
                "choosing the backends",
            )
        status = lib.nnfw_set_available_backends(session, ";".join(backends).encode())
        check(status, "choosing the backends")
        if self.layout.floats:
            key = lib.NNFW_PREPARE_CONFIG_ENABLE_INTERNAL_OUTPUT_ALLOC
            check(lib.nnfw_set_prepare_config(session, key, self.ffi.NULL), "configuring")
        with _compiling, _Environment(threads):
            check(lib.nnfw_prepare(session), "preparing the model")
            pools.watch()
        self.verify_outputs()
        self.prepared = True

    def verify_outputs(self) -> None:
        """onert writes as many elements as it works out for itself, whatever room there is."""
        assert self.layout
        info = self.ffi.new("nnfw_tensorinfo *")
        for index, (tensor, shape) in enumerate(zip(self.package.outputs, self.layout.outputs)):
            if shape is not None and tensor.type in _TYPES:
                check(
                    self.lib.nnfw_output_tensorinfo(self.session, index, info),
                    "describing an output",
                )
                if prod(found := shape_of(info)) != prod(shape):
                    message = f'it would give output "{tensor.name}" shape {found}, not {shape}'
                    raise NativeError("onert", self.lib.NNFW_STATUS_ERROR, message)

    def point(self, slot: int, pointer: Any, nbytes: int) -> None:
        """Slots count inputs, then outputs."""
        function, index, type_ = self._slots[slot]
        check(function(self.session, index, type_, pointer, nbytes), "setting a buffer")

    def take_output(self, index: int) -> Tensor:
        """A copy of an output of the last run, if the layout `floats`."""
        assert self.layout
        info, data = self.ffi.new("nnfw_tensorinfo *"), self.ffi.new("const void **")
        check(getattr(self.lib, GET_OUTPUT)(self.session, index, info, data), "reading an output")
        dtype, shape = DTYPES[self.package.outputs[index].type], self.layout.outputs[index]
        result = empty(dtype, shape_of(info))
        self.ffi.memmove(result.pointer(), data[0], result.nbytes)
        return result if shape is None else result.reshape(shape)


def _for_ruy(package: Package) -> list[int]:
    """onert names operators by position, and would apply a position to every graph."""
    graph, *others = (graph for part in package.parts for graph in part.flat.graphs)
    return [
        number
        for number, op in enumerate(() if others else graph.operators)
        if op.name in ("CONV_2D", "FULLY_CONNECTED")
        and all(graph.tensors[index].type == "float32" for index in op.inputs[:2])
    ]


def shape_of(info: Any) -> tuple[int, ...]:
    return tuple(info.dims[0 : info.rank])


class _Environment:
    """onert takes its settings from variables with names that other programs use too."""

    def __init__(self, threads: int) -> None:
        self._changes = {}
        if threads > 1 or "NUM_THREADS" in os.environ:
            self._changes["NUM_THREADS"] = str(threads)
        if os.environ.get("EXECUTOR", "") not in _EXECUTORS:
            self._changes["EXECUTOR"] = ""

    def __enter__(self) -> None:
        for name, value in self._changes.items():
            os.putenv(name, value)

    def __exit__(self, *_: object) -> None:
        for name in self._changes:
            if name in os.environ:
                os.putenv(name, os.environ[name])
            else:
                os.unsetenv(name)
