"""`Binding`: a run over fixed memory."""

from __future__ import annotations

from math import prod

from nnffi.core.errors import InputError
from nnffi.core.gates import Permit
from nnffi.core.handles import NativeObject
from nnffi.core.host import PYPY, ffi
from nnffi.core.info import describe
from nnffi.core.ports import is_mapping
from nnffi.core.resources import Building, Resource, Use
from nnffi.core.tensor import Tensor, empty, is_aligned, overlap, view_of, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from nnffi.core.engine import Call
    from nnffi.core.ports import Port
    from nnffi.core.runner import Runner
    from nnffi.core.session import Session

_MOVED = object()
_UNPREPARED: tuple[Any, ...] = ([], None, (), [], None)


class Binding(NativeObject):
    """Call it to run the model on `inputs`, into `outputs`.

    An output whose shape only a run can tell is None until the first call. An output keeps its
    memory from call to call for as long as its shape stays the same.
    """

    inputs: tuple[Any, ...]
    outputs: tuple[Any, ...]

    def __init__(self, session: Session, inputs: tuple[Any, ...], outputs: Any) -> None:
        super().__init__(session._resource)
        self._session = session
        self._hot = _UNPREPARED
        self._prepared: tuple[Resource, Call] | None = None
        with self._building():
            runner = self._runner = session._current()
            self._gate = runner.new_gate()
            signature = runner.signature
            self._inputs = [
                _bound_input(*pair) for pair in zip(signature.inputs, signature.arrange(inputs))
            ]
            self._wanted, self._given = _bound_outputs(runner, outputs)
            self._computed = runner.computed(self._wanted)
            self._results: dict[int, Any] = dict(self._given)
            self._shapes_known = False
            self._preparable = True
            self.inputs = tuple(runner.presented(self._inputs[: len(runner.engine.inputs)]))
            with Use(runner.resource):
                self._gate.call(self._allocate)

    def __call__(self) -> tuple[Any, ...]:
        """Run the model, and return `outputs`."""
        seat, function, arguments, waiting, permit = self._hot
        try:
            del seat[0]
        except IndexError:
            seat = None
        else:
            try:
                status = function(*arguments)
                if not status:
                    return self.outputs
                permit.failed(status)
            finally:
                seat.append(None)
                if waiting:
                    permit.vacate()
                seat = None
        return self._run()

    def _run(self) -> tuple[Any, ...]:
        with self._use():
            runner = self._session._current()
            if runner is not self._runner:
                self._gate, self._prepared, self._runner = runner.new_gate(), None, runner
            with Use(runner.resource):
                self._gate.call(self._run_alone)
        return self.outputs

    def _run_alone(self) -> None:
        for _ in range(2):
            if not self._prepared and self._shapes_known and self._preparable:
                self._prepare()
            if not self._prepared:
                break
            _, function, arguments, _, permit = self._hot
            with Use(self._prepared[0]):
                self._prepared[1].activate()
                status = function(*arguments)
                if not status:
                    self._gate.lend(permit)
                    return
                permit.failed(status)
            if status is not _MOVED:
                break
            self._unprepare()
        runner = self._runner
        values = [port.convert(value) for port, value in zip(runner.signature.inputs, self._inputs)]
        self._adopt(runner.engine.run(values, self._computed))

    def _allocate(self) -> None:
        engine = self._runner.engine
        shapes = engine.output_shapes(
            [getattr(value, "shape", None) for value in self._inputs], self._computed
        )
        if shapes is not None:
            for index, shape in zip(self._computed, shapes):
                given = self._given.get(index)
                self._results[index] = (
                    zeros(engine.outputs[index].dtype, shape)
                    if given is None
                    else self._fitted(index, shape)
                )
            self._shapes_known = True
        self._present()

    def _fitted(self, index: int, shape: tuple[int, ...]) -> Tensor:
        """The caller's memory for an output, in the shape that the output has."""
        given = self._given[index]
        if given.shape == shape or (given.ndim == 1 and given.size == prod(shape)):
            return given.reshape(shape)
        label = self._runner.signature.outputs[index].label
        raise InputError(
            f"{label} is {describe(given.dtype, shape)}, but the memory given for it has shape {given.shape}"
        )

    def _adopt(self, results: Sequence[Any]) -> None:
        """Take over the results of an unprepared run."""
        targets = {}
        for index, result in zip(self._computed, results):
            old = self._results.get(index)
            if type(result) is type(old) is Tensor and old.shape == result.shape:
                targets[index] = old
            else:
                targets[index] = (
                    self._fitted(index, result.shape) if index in self._given else result
                )
        for result, target in zip(results, targets.values()):
            if target is not result:
                target._bytes()[:] = result._bytes()
        if any(target is not self._results.get(index) for index, target in targets.items()):
            # Shapes that change with the values cannot be prepared for.
            self._preparable &= not self._prepared
            self._unprepare()
            self._results = targets
            self._present()
        elif self._runner.numpy and any(type(t) is Tensor and t.dtype.packed for t in results):
            self._present()
        self._shapes_known = True

    def _present(self) -> None:
        self.outputs = tuple(
            self._runner.presented([self._results.get(index) for index in self._wanted])
        )

    def _unprepare(self) -> None:
        if self._prepared:
            self._prepared[0].close()
        self._prepared, self._hot = None, _UNPREPARED

    def _prepare(self) -> None:
        runner, engine = self._runner, self._runner.engine
        results = [self._results[index] for index in self._computed]
        copied = runner.numpy and any(type(t) is Tensor and t.dtype.packed for t in results)
        if (
            copied
            or any(type(t) is not Tensor for t in (*self._inputs, *results) if t is not None)
            or None in results
        ):
            self._preparable = False
            return
        # Memory that the runtime cannot use as it lies is copied at every call, so it never goes stale.
        fed = [tensor for tensor in self._inputs if tensor is not None]
        inputs = [
            t if t is None or is_aligned(t, engine.alignment) else t.copy() for t in self._inputs
        ]
        outputs = [
            t
            if is_aligned(t, engine.alignment) and not any(overlap(t, x) for x in fed)
            else empty(t.dtype, t.shape)
            for t in results
        ]
        resource = Resource(self._resource, runner.resource, label=self._resource.label)
        with Building(resource):
            resource.keep((self._inputs, results, inputs, outputs))
            call = engine.prepare(resource, inputs, outputs, self._computed)
        if call is None:
            resource.close()
            self._preparable = False
            return
        function = _copying(call.function, _copies(inputs, self._inputs), _copies(results, outputs))
        for tensor in (*fed, *self._given.values()) if PYPY else ():
            if isinstance(tensor._data, memoryview):
                function = _watching(function, tensor)
        permit = _CallPermit(resource, call)
        self._prepared = resource, call
        self._hot = permit.seat, function, call.arguments, permit.waiting, permit


class _CallPermit(Permit):
    def __init__(self, resource: Resource, call: Call) -> None:
        super().__init__(resource)
        self._call = call

    def failed(self, status: object) -> None:
        if status is not _MOVED:
            self._call.error(status)


def _bound_input(port: Port, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(value, (int, float, complex, str)) or _is_numpy_scalar(value):
        return port.convert(value)
    if port.info.kind != "tensor" or port.info.dtype.kind == "string":
        raise InputError(
            f"{port.label} takes {port.info}, which has no fixed memory to bind; use run"
        )
    return port.shaped(_in_place(port, value))


def _is_numpy_scalar(value: object) -> bool:
    return any(base.__name__ == "generic" for base in type(value).__mro__)


def _in_place(port: Port, value: Any) -> Tensor:
    tensor = port.tensor(value)
    # Two views of the caller's own memory lie at one address. Two copies do not.
    again = view_of(value)
    if (
        again is None
        or not tensor._dense
        or (tensor.nbytes and again.pointer() != tensor.pointer())
    ):
        what = (
            "strided or byte-swapped memory" if not tensor._dense else f"a {type(value).__name__}"
        )
        raise InputError(
            f"{port.label} cannot be bound to {what}: it would be copied, and the copy would go stale"
        )
    return tensor


def _bound_outputs(runner: Runner, outputs: Any) -> tuple[tuple[int, ...], dict[int, Tensor]]:
    """The positions of the outputs to return, and the caller's memory for any of them."""
    signature = runner.signature
    if is_mapping(outputs):
        memory = dict(zip(signature.wanted(outputs), outputs.values())) if outputs else {}
    elif isinstance(outputs, (list, tuple)) and not all(isinstance(name, str) for name in outputs):
        if len(outputs) != len(signature.outputs):
            raise InputError(
                f"got memory for {len(outputs)} outputs; the model has {len(signature.outputs)}"
            )
        memory = dict(enumerate(outputs))
    else:
        return signature.wanted(outputs), {}
    given: dict[int, Tensor] = {}
    for index, value in memory.items():
        if value is None:
            continue
        port = signature.outputs[index]
        if not port.info.plain:
            raise InputError(f"{port.label} is {port.info}, which has no fixed memory to bind")
        tensor = _in_place(port, value)
        if tensor.readonly:
            raise InputError(f"{port.label} cannot be bound to read-only memory")
        if any(overlap(tensor, other) for other in given.values()):
            raise InputError(f"{port.label} cannot be bound to the memory of another output")
        given[index] = tensor
    return signature.every_output, given


def _copies(targets: Sequence[Any], sources: Sequence[Any]) -> list[tuple[Any, Any]]:
    pairs = [pair for pair in zip(targets, sources) if pair[0] is not pair[1]]
    return [
        (ffi.buffer(to.pointer(), to.nbytes), ffi.buffer(of.pointer(), of.nbytes))
        for to, of in pairs
    ]


def _copying(
    function: Callable[..., Any], before: list[tuple[Any, Any]], after: list[tuple[Any, Any]]
) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        for target, source in before:
            target[:] = source
        if status := function(*arguments):
            return status
        for target, source in after:
            target[:] = source
        return None

    return call if before or after else function


def _watching(function: Callable[..., Any], tensor: Tensor) -> Callable[..., Any]:
    """PyPy lets a borrowed bytearray, array or mmap move, shrink or close, so look before each run."""
    data, pointer, nbytes = tensor._data, tensor.pointer(), tensor.nbytes

    def call(*arguments: Any) -> Any:
        try:
            pinned = ffi.from_buffer(data)
        except ValueError:
            return _MOVED
        return function(*arguments) if pinned == pointer and len(pinned) == nbytes else _MOVED

    return call
