"""Prepared runs."""

from __future__ import annotations

from nnffi.core.engine import Call
from nnffi.core.host import address
from nnffi.runtimes.onnxruntime.api import api, ffi
from nnffi.runtimes.onnxruntime.values import Values, release

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from nnffi.core.resources import Resource
    from nnffi.runtimes.onnxruntime.engine import OnnxEngine

# A loop's arrays tend to alternate between a few addresses.
_ADDRESSES_REMEMBERED = 4


class RunCall(Call):
    """`Run`, over values made once. It serves every provider and every kind of value."""

    def __init__(
        self,
        engine: OnnxEngine,
        resource: Resource,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        wanted: Sequence[int],
    ) -> None:
        fed = [
            n
            for n, tensor in enumerate(inputs)
            if tensor is not None or not engine.every_input[n].optional
        ]
        self._slot_of = {
            n: slot
            for slot, n in enumerate([*fed, *range(len(inputs), len(inputs) + len(outputs))])
        }
        self._infos = [*(engine.every_input[n] for n in fed), *(engine.outputs[n] for n in wanted)]
        self._names = ffi.new(
            "char *[]",
            [*(engine.input_names[n] for n in fed), *(engine.output_names[n] for n in wanted)],
        )
        self._slots = slots = ffi.new("OrtValue *[]", len(self._infos))
        self._first_output = count = len(fed)
        self._values = Values(engine.environment)
        self._made: list[dict[int, Any]] = [{} for _ in self._infos]
        self._forms: list[Any] = []
        self._floating: list[int] = []
        self._put: dict[int, Any] = {}
        resource.defer(self._release)
        for slot, tensor in enumerate([*(inputs[n] for n in fed), *outputs]):
            self._forms.append(tensor and (tensor.dtype, tensor.shape))
            if tensor is None:
                self._floating.append(slot)
            else:
                self._place(slot, tensor.pointer())
        self._options = api.new(resource, api.CreateRunOptions)
        arguments = self._names, slots, count, self._names + count, len(outputs), slots + count
        super().__init__(api.Run, engine.session, self._options, *arguments)
        if None in outputs:
            self._floating_outputs = [slot for slot in self._floating if slot >= count]
            self.function = self._run_afresh

    def _run_afresh(self, *arguments: Any) -> Any:
        # A value left in an output's slot would be taken for memory to write into.
        release(self._slots, self._floating_outputs)
        self._values.lent.clear()
        return api.Run(*arguments)

    def _place(self, slot: int, pointer: Any) -> None:
        made = self._made[slot]
        if value := made.get(address(pointer)):
            self._slots[slot] = value
            return
        self._values.borrow(self._slots + slot, pointer, *self._forms[slot])
        made[address(pointer)] = self._slots[slot]
        if len(made) > _ADDRESSES_REMEMBERED:
            api.ReleaseValue(made.pop(next(iter(made))))

    def point(self, slot: int, pointer: Any) -> None:
        self._place(self._slot_of[slot], pointer)

    def put(self, index: int, value: Any) -> None:
        slot = self._slot_of[index]
        release(self._slots, (slot,))
        self._put[slot] = value
        self._values.write(self._slots + slot, value, self._infos[slot])
        self._values.lent.clear()

    def take(self, index: int) -> Any:
        slot = self._first_output + index
        try:
            return self._values.read(self._slots + slot, self._infos[slot])
        finally:
            self._values.lent.clear()
            release(self._slots, (slot,))

    def error(self, status: Any) -> Exception:
        return api.error(status)

    def _release(self) -> None:
        release(self._slots, self._floating)
        for made in self._made:
            for value in made.values():
                api.ReleaseValue(value)


class BoundCall(RunCall):
    """`RunWithBinding`, which has three arguments and looks up no names: about 0.3 us less.

    It is for the CPU alone, since binding an input to another device copies it there and then.
    """

    def __init__(
        self,
        engine: OnnxEngine,
        resource: Resource,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        wanted: Sequence[int],
    ) -> None:
        super().__init__(engine, resource, inputs, outputs, wanted)
        self._binding = api.new(resource, api.CreateIoBinding, engine.session)
        for slot in range(len(self._infos)):
            self._bind(slot)
        # As an integer, a status costs no allocation.
        self.function = ffi.cast(
            "intptr_t(*)(OrtSession *, OrtRunOptions *, OrtIoBinding *)", api.RunWithBinding
        )
        self.arguments = engine.session, self._options, self._binding

    def _bind(self, slot: int) -> None:
        bind = api.BindInput if slot < self._first_output else api.BindOutput
        if status := bind(self._binding, self._names[slot], self._slots[slot]):
            raise api.error(status)

    def point(self, slot: int, pointer: Any) -> None:
        super().point(slot, pointer)
        self._bind(self._slot_of[slot])
