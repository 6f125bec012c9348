"""The hot path of `run`: a function generated for one form of call.

A form is the types and shapes of the inputs, and the outputs asked for. Its function tests that
a call has that form, moves the inputs to a prepared call, and copies the results out, with no
loop and no further Python frame. It returns None for any other call, and for any failure; the
general path then decides. So every check in `ports` has an equal or stricter twin here.
"""

from __future__ import annotations

import struct
from array import array
from types import CodeType, FunctionType, ModuleType

from nnffi.core import memory
from nnffi.core.gates import Gate, Permit
from nnffi.core.host import PYPY, address, ffi
from nnffi.core.resources import Resource
from nnffi.core.tensor import Tensor, empty, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from nnffi.core.engine import Call, Engine
    from nnffi.core.ports import Port

# Copying a tensor up to this size is cheaper than pointing the runtime at it.
STAGED_UP_TO = 16 << 10
# For an engine that cannot borrow, copying beats setting a run up anew up to about this size.
_COPIED_UP_TO = 256 << 10
_COMPILED_LIMIT = 64
_compiled: dict[str, CodeType] = {}

_TEMPLATE = """
def run(inputs, outputs):
    try:
        if {other_outputs}:
            return None
        {unpack}
        {convert}
        if not ({guards}):
            return None
        seat = the_seat
        del seat[0]
    except (ValueError, LookupError):
        return None
    try:
        try:
            {fill}
        except misfits:
            return None
        status = function(*arguments)
        if status:
            return failed(status)
        return [{results}]
    finally:
        seat.append(None)
        if waiting:
            vacate()
"""


class Plan:
    """`run(inputs, outputs)` works while `permit` is granted."""

    def __init__(self, resource: Resource, gate: Gate, call: Call, script: Script) -> None:
        self.resource, self.gate, self._call = resource, gate, call
        self.permit = permit = Permit(resource)
        self.failures = failures = [0]
        self.shapes: list[tuple[int, ...] | None] = []

        def failed(status: object) -> None:
            call.error(status)
            failures[0] += 1

        script.names.update(
            the_seat=permit.seat,
            waiting=permit.waiting,
            vacate=permit.vacate,
            function=call.function,
            arguments=call.arguments,
            failed=failed,
            call=call,
        )
        self.run = script.compile()

    def activate(self) -> None:
        self._call.activate()
        self.gate.lend(self.permit)


class Loan:
    """One large tensor of a call, which the runtime reads or writes in place."""

    def __init__(self, slot: int, sample: Tensor, engine: Engine) -> None:
        self._slot, self._dtype, self._shape, self._nbytes = (
            slot,
            sample.dtype,
            sample.shape,
            sample.nbytes,
        )
        self._alignment = max(engine.alignment, sample.dtype.itemsize)
        self._allocate = engine.pool.allocate
        self._pointer = sample.pointer()

    def lend(self, call: Call, data: Any) -> Any:
        """Point the call at this memory. The result must be kept until the run is over."""
        pinned = ffi.from_buffer(data)
        if len(pinned) != self._nbytes:
            raise ValueError
        if pinned != self._pointer:
            if address(pinned) % self._alignment:
                aligned = self._allocate(self._nbytes)
                aligned[:] = ffi.buffer(pinned)
                return self.lend(call, aligned)
            self._pointer = None
            pointer = ffi.cast("void *", pinned)
            call.point(self._slot, pointer)
            self._pointer = pointer
        return pinned

    def fresh(self) -> Tensor:
        return wrap(self._allocate(self._nbytes), self._dtype, self._shape)


class Script:
    """The lines of a plan's function, and the objects that they name."""

    def __init__(self, engine: Engine, numpy: bool) -> None:
        # PyPy's JIT treats the globals of a real module as constants.
        self.names = vars(ModuleType("plan"))
        self.names.update(
            __builtins__=__builtins__,
            wrap=wrap,
            misfits=(ValueError, TypeError, OverflowError, struct.error),
        )
        self.inputs: list[Tensor | None] = []
        self.outputs: list[Tensor | None] = []
        self.staged: list[Tensor] = []
        self.workable = True
        self._engine, self._numpy = engine, numpy
        self._parts = {"other_outputs": "", "unpack": ""}
        self._convert: list[str] = []
        self._guards: list[str] = []
        self._fill: list[str] = []
        self._results: list[str] = []

    def name(self, value: object) -> str:
        """Nothing from a model or a caller is ever written into the source, only named from it."""
        name = f"g{len(self.names)}"
        self.names[name] = value
        return name

    def header(self, feed: dict[str, int] | int, outputs: object) -> None:
        """`feed` maps the names given to input positions, or counts the inputs given by position."""
        if outputs is None:
            self._parts["other_outputs"] = "outputs is not None"
        else:
            self._parts["other_outputs"] = f"outputs != {self.name(outputs)}"
        if isinstance(feed, int):
            self._parts["unpack"] = f"[{', '.join(f'x{n}' for n in range(feed))}] = inputs"
        else:
            lines = [
                "[feed] = inputs",
                f"if type(feed) is not dict or len(feed) != {len(feed)}: return None",
            ]
            lines += [f"x{n} = feed[{self.name(name)}]" for name, n in feed.items()]
            self._parts["unpack"] = "\n        ".join(lines)

    def add_input(self, port: Port, given: Any, converted: Any, passed: bool) -> None:
        x = f"x{len(self.inputs)}"
        if given is None:
            self._guards += [f"{x} is None"] * passed
            self.inputs.append(None)
        elif not isinstance(converted, Tensor) or converted.dtype.kind == "string":
            self.workable &= self._engine.floats
            self._convert.append(f"{x} = {self.name(port.convert)}({x})")
            self._guards.append(f"{x} is not None")
            self._fill.append(f"call.put({len(self.inputs)}, {x})")
            self.inputs.append(None)
        elif stage := self._stage(converted):
            self._fill.append(self._copy(x, port, given, stage))
            self.inputs.append(stage)
        else:
            loan = self.name(Loan(len(self.inputs), converted, self._engine))
            self._fill.append(f"{x} = {loan}.lend(call, {self._memory(x, port, given, converted)})")
            self.inputs.append(converted)

    def add_output(self, sample: Any, floating: bool) -> str:
        """Returns the expression for this result."""
        index = len(self.outputs)
        if floating or type(sample) is not Tensor:
            self.workable &= self._engine.floats
            self.outputs.append(None)
            taken = f"call.take({index})"
            return f"{self.name(_arrays().to_arrays)}([{taken}])[0]" if self._numpy else taken
        dtype, shape = self.name(sample.dtype), self.name(sample.shape)
        if stage := self._stage(sample):
            self.outputs.append(stage)
            if self._numpy and not sample.dtype.packed:
                return f"{self.name(stage.numpy().copy)}()"
            result = f"wrap(bytearray({self.name(stage._data)}{'[:]' * PYPY}), {dtype}, {shape})"
        else:
            self.outputs.append(sample)
            y, loan = f"y{index}", self.name(Loan(len(self.inputs) + index, sample, self._engine))
            malloc_will_do = sample.nbytes < memory.POOLED_FROM and self._engine.alignment <= 16
            if self._numpy and sample.dtype.standard and malloc_will_do:
                arrays = _arrays()
                new = f"{self.name(arrays.ndarray)}({shape}, {self.name(arrays.numpy_dtype(sample.dtype))})"
                self._fill.append(f"{y} = {new}; {loan}.lend(call, {y})")
                return y
            self._fill.append(f"{y} = {loan}.fresh(); {loan}.lend(call, {y}._data)")
            result = y
        return f"{result}.numpy()" if self._numpy else result

    def returns(self, results: Sequence[str]) -> None:
        self._results = list(results)

    def compile(self) -> Callable[[tuple[Any, ...], object], list[Any] | None]:
        source = _TEMPLATE.format(
            **self._parts,
            convert="\n        ".join(self._convert),
            guards=" and ".join(self._guards) or "True",
            fill="\n            ".join(self._fill) or "pass",
            results=", ".join(self._results),
        )
        if (code := _compiled.get(source)) is None:
            if len(_compiled) >= _COMPILED_LIMIT:
                _compiled.clear()
            module = compile(source, "<nnffi plan>", "exec")
            code = _compiled[source] = next(c for c in module.co_consts if isinstance(c, CodeType))
        # Interpreters specialise a code object to its globals, so each plan has its own.
        return FunctionType(code.replace(), self.names)

    def _stage(self, sample: Tensor) -> Tensor | None:
        """Memory to copy this tensor through, unless it is to be borrowed."""
        if sample.nbytes > STAGED_UP_TO and self._engine.borrows:
            return None
        if sample.nbytes > _COPIED_UP_TO:
            self.workable = False
            return sample
        self.staged.append(empty(sample.dtype, sample.shape))
        return self.staged[-1]

    def _copy(self, x: str, port: Port, given: Any, stage: Tensor) -> str:
        dtype, target = stage.dtype, self.name(stage._data)
        if (
            dtype.standard
            and dtype.kind in ("int", "uint", "float")
            and (values := self._numbers(x, given))
        ):
            pack = struct.Struct(f"={stage.size}{dtype.code}").pack
            return f"{target}[:] = {self.name(pack)}({values})"
        source = self._memory(x, port, given, stage)
        if source != x or type(given) is array:
            return f"{target}[:] = {source}"
        if stage.nbytes <= 512:
            return f"{self.name(memoryview(stage._data))}[:] = {x}.tobytes()"
        return f"{self.name(stage.numpy().reshape(given.shape))}[...] = {x}"

    def _numbers(self, x: str, given: Any) -> str:
        """For a number or one row of them, the arguments that `struct` then counts and checks."""
        guards = []
        while type(given) is list and len(given) == 1:
            guards.append(f"type({x}) is list and len({x}) == 1")
            x, given = f"{x}[0]", given[0]
        first = given[0] if type(given) is list and given else given
        if type(first) not in (int, float):
            return ""
        if first is given:
            self._guards += [*guards, f"type({x}) in {self.name((int, float))}"]
            return x
        self._guards += [
            *guards,
            f"type({x}) is list and {x} and type({x}[0]) in {self.name((int, float))}",
        ]
        return f"*{x}"

    def _memory(self, x: str, port: Port, given: Any, sample: Tensor) -> str:
        """Guard an input, and return the expression for its memory."""
        kind = self.name(type(given))
        if type(given) is array:
            self._guards.append(
                f"type({x}) is {kind} and {x}.typecode == {self.name(given.typecode)}"
                f" and len({x}) == {self.name(len(given))}"
            )
            return x
        if (
            type(given).__name__ == "ndarray"
            and type(given) is _arrays().ndarray
            and sample.dtype.standard
        ):
            native = _arrays().numpy_dtype(sample.dtype)
            if given.dtype == native and (
                given.flags.c_contiguous or sample.nbytes <= STAGED_UP_TO
            ):
                dtype, shape = self.name(native), self.name(given.shape)
                self._guards.append(
                    f"type({x}) is {kind} and {x}.shape == {shape}"
                    f" and ({x}.dtype is {dtype} or {x}.dtype == {dtype})"
                )
                return x
        if type(given) is Tensor and given._dense:
            self._guards.append(
                f"type({x}) is {kind} and {x}._dense and {x}._dtype is {self.name(given.dtype)}"
                f" and {x}._shape == {self.name(given.shape)}"
            )
        else:
            self._convert.append(f"{x} = {self.name(port.convert)}({x})")
            self._guards.append(f"{x} is not None and {x}._shape == {self.name(sample.shape)}")
        return f"{x}._data"


def _arrays() -> Any:
    from nnffi.core import arrays

    return arrays
