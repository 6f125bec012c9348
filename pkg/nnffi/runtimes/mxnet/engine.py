"""The MXNet engine."""

from __future__ import annotations

from nnffi.core.engine import Engine
from nnffi.core.errors import NativeError
from nnffi.core.info import TensorInfo
from nnffi.core.resources import Building, Resource
from nnffi.runtimes.mxnet import describing
from nnffi.runtimes.mxnet.api import api, gate
from nnffi.runtimes.mxnet.calls import ForwardCall
from nnffi.runtimes.mxnet.executor import Executor
from nnffi.runtimes.mxnet.library import LIBRARY
from nnffi.runtimes.mxnet.network import Network

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from nnffi.core.engine import Call, Shape
    from nnffi.core.models import Model

MAX_EXECUTORS = 64
# Beyond the two latest, a session's executors may hold about this much between them.
MAX_EXECUTOR_BYTES = 256 << 20


class MXNetEngine(Engine):
    survives_fork = borrows = True
    path_options = ("params",)
    handle_options = ("operators",)

    def __init__(
        self,
        resource: Resource,
        model: Model,
        threads: int | None,
        *,
        params: Any = None,
        inputs: Sequence[str] | None = None,
        shapes: Mapping[str, Sequence[int | None] | None] | None = None,
        dtypes: Mapping[str, Any] | None = None,
        operators: Mapping[str, Any] | None = None,
        fuse: bool = True,
    ) -> None:
        super().__init__(resource)
        self.gate = gate()
        stated = describing.Stated(inputs, shapes, dtypes)
        self.network = network = Network(resource, model, params, operators, stated.inputs or ())
        try:
            self.inputs, self.outputs = self.gate.call(
                network.call, describing.ports, model, network, stated
            )
        except NativeError as error:
            raise model.error(error.message) from error
        self.threads = threads or LIBRARY.default_threads
        self.fixed_weights = not network.graph.weights_depend_on({x.name for x in self.inputs})
        # A fused layer reads its weights once, and would go on using those of the first run.
        self._fuse = bool(fuse) and self.fixed_weights and not network.graph.misleads_fusion()
        self._weight_bytes = sum(array.nbytes for array in network.weights.values())
        self._executors: dict[object, tuple[Executor, int]] = {}
        resource.defer(self._keep_latest, 0)
        self.metadata = {"params": network.parameters.path, "saved_by": network.graph.saved_by}

    def executor(self, shapes: Sequence[Shape], wrt: Sequence[str] = ()) -> Executor:
        """An executor for these shapes, which lasts until the next is asked for."""
        key = (*shapes, *wrt)
        entry = self._executors.get(key)
        if entry is None or entry[0].spent:
            self._drop(key)
            entry = self._bind(shapes, wrt)
        self._executors.pop(key, None)
        self._executors[key] = entry
        return entry[0]

    def _bind(self, shapes: Sequence[Shape], wrt: Sequence[str]) -> tuple[Executor, int]:
        count, room = 0, MAX_EXECUTOR_BYTES
        for _, nbytes in reversed(self._executors.values()):
            room -= nbytes
            count += room >= 0
        self._keep_latest(min(max(count, 1), MAX_EXECUTORS - 1))
        inputs = [TensorInfo(x.name, x.dtype, shape) for x, shape in zip(self.inputs, shapes)]
        usable = (each for each, _ in reversed(self._executors.values()) if not each.dynamic)
        resource = Resource()
        with Building(resource):
            arguments = inputs, wrt, self._fuse, next(usable, None)
            executor = self.network.call(Executor, resource, self.network, *arguments)
        arrays = *executor.inputs, *executor.outputs
        return executor, self._weight_bytes + sum(array.nbytes for array in arrays)

    def _keep_latest(self, count: int) -> None:
        while len(self._executors) > count:
            self._drop(next(iter(self._executors)))

    def _drop(self, key: object) -> None:
        if entry := self._executors.pop(key, None):
            entry[0].resource.close()

    def output_shapes(self, shapes: Sequence[Any], wanted: Sequence[int]) -> list[Shape] | None:
        executor = self.executor(shapes)
        return None if executor.dynamic else [array.shape for array in executor.outputs]

    def prepare(
        self,
        resource: Resource,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        wanted: Sequence[int],
    ) -> Call | None:
        dynamic = self.executor([tensor.shape for tensor in inputs]).dynamic
        return None if dynamic else ForwardCall(self, inputs, outputs)

    def run(self, inputs: Sequence[Any], wanted: Sequence[int]) -> list[Any]:
        executor = self.executor([tensor.shape for tensor in inputs])
        api.MXSetNumOMPThreads(self.threads)
        return self.network.call(executor.forward, inputs, self.allocate)


ENGINE = MXNetEngine
