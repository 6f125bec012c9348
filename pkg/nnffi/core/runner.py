"""The general path of `run`, and the choice of which forms of call get a plan."""

from __future__ import annotations

from nnffi.core import process
from nnffi.core.gates import Gate
from nnffi.core.ports import Signature
from nnffi.core.resources import Building, Resource, Use
from nnffi.core.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    from nnffi.core.engine import Engine
    from nnffi.core.plans import Plan

    T = TypeVar("T")

MAX_PLANS = 256
MAX_STAGED_BYTES = 16 << 20
_MAX_FORMS_COUNTED = 4096
# A form earns a plan when it comes again, or, to push another plan out, when it comes this often.
_CALLS_TO_EVICT = 64


def no_plan(_inputs: tuple[Any, ...], _outputs: object) -> list[Any] | None:
    return None


def _outline(value: Any) -> object:
    """A cheap stand-in for a value's shape. A plan checks the rest for itself."""
    if type(value) is list:
        return (len(value), _outline(value[0]) if value and value[0] is not value else None)
    return getattr(value, "shape", None) or (len(value) if hasattr(value, "typecode") else None)


class Runner:
    """One session's use of one engine."""

    def __init__(self, resource: Resource, engine: Engine, numpy: bool) -> None:
        self.resource, self.engine, self.numpy = resource, engine, numpy
        inputs = (*engine.inputs, *engine.overrides)
        self.signature = Signature(inputs, engine.outputs, len(engine.inputs), engine.alignment)
        self.hot: Callable[[tuple[Any, ...], object], list[Any] | None] = no_plan
        self.floating = False
        """The shapes of the outputs have been seen to depend on the values of the inputs."""
        self._plans: dict[object, tuple[Plan | None, int]] = {}
        self._counts: dict[object, int] = {}
        self._staged = 0
        self._planning = process.Lock()
        self.resource.defer(self._forget)

    def new_gate(self) -> Gate:
        """The gate for a prepared call."""
        return Gate() if self.engine.reentrant else self.engine.gate

    def exclusively(self, function: Callable[..., T], *arguments: object) -> T:
        """Call into the engine, taking turns if it is not re-entrant."""
        return (
            function(*arguments)
            if self.engine.reentrant
            else self.engine.gate.call(function, *arguments)
        )

    def computed(self, wanted: tuple[int, ...]) -> tuple[int, ...]:
        """The outputs to ask the engine for."""
        return tuple(dict.fromkeys(wanted)) if self.engine.prunes else self.signature.every_output

    def run(self, inputs: tuple[Any, ...], outputs: Any) -> list[Any]:
        given = inputs[0].values() if len(inputs) == 1 and type(inputs[0]) is dict else inputs
        try:
            form: object = (
                given is inputs or tuple(inputs[0]),
                outputs
                if outputs is None
                else (type(outputs), *outputs)
                if type(outputs) in (list, tuple)
                else [],
                *map(type, given),
                *map(_outline, given),
            )
            plan = self._plans.get(form, (None,))[0]
        except (TypeError, ValueError, RecursionError):
            form = plan = None
        if plan:
            if not plan.permit.granted:
                with Use(self.resource):
                    self._activate(plan)
            if results := plan.run(inputs, outputs):
                self.hot = plan.run
                return results
        return self.run_unplanned(inputs, outputs, form)

    def run_unplanned(
        self, inputs: tuple[Any, ...], outputs: Any, form: object, *control: Any
    ) -> list[Any]:
        with Use(self.resource):
            given = self.signature.arrange(inputs)
            wanted = self.signature.wanted(outputs)
            computed = wanted if outputs is None else self.computed(wanted)
            values = [port.convert(value) for port, value in zip(self.signature.inputs, given)]
            run = self.engine.run_controlled if control else self.engine.run
            results = self.exclusively(run, values, computed, *control)
            if form is not None and self._earns_plan(form, results):
                self._plan(form, inputs, outputs, given, values, results)
        if computed != wanted:
            results = [results[computed.index(index)] for index in wanted]
        return self.presented(results)

    def presented(self, results: list[Any]) -> list[Any]:
        if not self.numpy:
            return results
        from nnffi.core.arrays import to_arrays

        return to_arrays(results)

    def _activate(self, plan: Plan) -> None:
        if plan.resource.hold(holder := object()):
            try:
                plan.gate.call(plan.activate)
            finally:
                plan.resource.drop(holder)

    def _earns_plan(self, form: object, results: list[Any]) -> bool:
        if entry := self._plans.get(form):
            plan = entry[0]
            if plan and plan.failures[0] and not self.floating:
                # The plan failed where a plain run did not.
                if plan.shapes != [getattr(result, "shape", None) for result in results]:
                    self.floating = True
                    self._evict(list(self._plans))
                plan.failures[0] = 0
            return False
        if len(self._counts) >= _MAX_FORMS_COUNTED:
            self._counts.clear()
        count = self._counts[form] = self._counts.get(form, 0) + 1
        return count >= (_CALLS_TO_EVICT if self._full() else 2)

    def _full(self) -> bool:
        return len(self._plans) >= MAX_PLANS or self._staged > MAX_STAGED_BYTES

    def _evict(self, forms: Sequence[object]) -> None:
        with self._planning:
            for form in forms:
                plan, staged = self._plans.pop(form, (None, 0))
                self._staged -= staged
                if plan:
                    plan.resource.close()

    def _plan(
        self,
        form: object,
        inputs: tuple[Any, ...],
        outputs: Any,
        given: list[Any],
        values: list[Any],
        results: list[Any],
    ) -> None:
        from nnffi.core.plans import Plan, Script

        signature, engine = self.signature, self.engine
        wanted = signature.wanted(outputs)
        computed = self.computed(wanted)
        by_name = signature.by_name(inputs)
        script = Script(engine, self.numpy)
        passed = {
            p.info.name: n
            for n, p in enumerate(signature.inputs)
            if (p.info.name in inputs[0] if by_name else n < len(inputs))
        }
        script.header(passed if by_name else len(inputs), outputs and outputs[:])
        for port, value, converted in zip(signature.inputs, given, values):
            script.add_input(port, value, converted, port.info.name in passed)
        expressions = {
            index: script.add_output(result, self.floating or not engine.outputs[index].plain)
            for index, result in zip(computed, results)
        }
        script.returns([expressions[index] for index in wanted])
        plan = None
        # Only a plain dict is matched by name, and a result cannot be handed over twice.
        if (
            script.workable
            and len(set(wanted)) == len(wanted)
            and (not by_name or type(inputs[0]) is dict)
        ):
            resource = Resource(self.resource, label=self.resource.label)
            with Building(resource):
                resource.keep(script.staged)
                if call := self.exclusively(
                    engine.prepare, resource, script.inputs, script.outputs, computed
                ):
                    plan = Plan(resource, self.new_gate(), call, script)
                    plan.shapes = [r.shape if isinstance(r, Tensor) else None for r in results]
                else:
                    resource.close()
        with self._planning:
            self._evict([form])
            while self._full():
                self._evict([next(iter(self._plans))])
            staged = sum(tensor.nbytes for tensor in script.staged) if plan else 0
            self._plans[form] = plan, staged
            self._staged += staged
            self._counts.pop(form, None)

    def _forget(self) -> None:
        self.hot = no_plan
        self._plans.clear()
