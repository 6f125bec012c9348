"""Valid models that onert 1.30 would load, and then compute wrongly or crash on."""

from __future__ import annotations

from math import prod

from nnffi.core.dtypes import DTYPES
from nnffi.runtimes.flatmodel.compute_rules import BINARY, COMPARISONS, UNARY
from nnffi.runtimes.flatmodel.operands import RULES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nnffi.runtimes.flatmodel import FlatModel, Graph, Operator

    Shapes = list[tuple[int, ...] | None]

MAX_RANK = 6
_MAX_ELEMENTS = 1 << 29
"""onert counts bytes in an int."""
_BUILT_IN = {
    *"AddV2 All BatchMatMulV2 BroadcastTo Erf FusedBatchNormV3 StatelessRandomUniform".split(),
    "TFLite_Detection_PostProcess",
}
"""Custom operators that onert implements itself."""
_CUSTOM_TYPES = ("float32", "int32", "uint8", "bool")
_IGNORED_OPTIONS = {
    "CONCATENATION": ("activation",),
    "GATHER": ("batch_dims",),
    "L2_NORMALIZATION": ("activation",),
    "STRIDED_SLICE": ("ellipsis_mask", "new_axis_mask"),
}
_NEED_FIXED_SHAPES = {
    *"ADD_N AVERAGE_POOL_2D BATCH_TO_SPACE_ND DEPTHWISE_CONV_2D DEPTH_TO_SPACE LOG_SOFTMAX".split(),
    *"MAX_POOL_2D RMS_NORM ROPE SPACE_TO_DEPTH SPLIT_V".split(),
}
_ROW_WISE = {*UNARY.split(), *BINARY.split(), "FULLY_CONNECTED", "SOFTMAX"}
_MERGE = {*BINARY.split(), "ADD_N", "CONCATENATION", "PACK"}
_KEEP_VALUES = {"CAST", "EXPAND_DIMS", "RESHAPE", "SQUEEZE", "TRANSPOSE"}
_CHANGE_TYPE = {
    *"ARG_MAX ARG_MIN CALL CAST DEQUANTIZE FILL IF ONE_HOT QUANTIZE RANK SELECT SELECT_V2".split(),
    *"SHAPE SPLIT WHILE".split(),
    *COMPARISONS.split(),
}


def user_operators(model: FlatModel) -> list[Operator]:
    return [op for op in model.operators if op.custom and op.name not in _BUILT_IN]


def in_model(model: FlatModel) -> str | None:
    """What is wrong, whatever the shapes of the inputs."""
    if model.weights_outside:
        return "onert cannot read weights that are stored after the tables"
    for port in (*model.inputs, *model.outputs):
        if port.type not in DTYPES or port.type == "string" or len(port.shape) > MAX_RANK:
            return f'onert cannot pass "{port.name}", {port.type} of rank {len(port.shape)}'
    for graph in model.graphs:
        for op in graph.operators:
            for option in _IGNORED_OPTIONS.get(op.name, ()):
                if op.options[option]:
                    return f"onert would ignore the option {option} of {op.name}"
            if problem := _in_custom(graph, op) if op.custom else _in_types(graph, op):
                return problem
    return None


def _in_types(graph: Graph, op: Operator) -> str | None:
    """Kernels go by the type of their first input, and write that type whatever the output's is."""
    if op.name in _CHANGE_TYPE or op.name not in RULES:
        return None
    alike = op.inputs if op.name in _MERGE else op.inputs[:1]
    types = {graph.tensors[index].type for index in (*alike, *op.outputs)}
    if len(types) > 1 and types <= DTYPES.keys():
        return f"onert cannot mix {' and '.join(sorted(types))} in {op.name}"
    return None


def _in_custom(graph: Graph, op: Operator) -> str | None:
    if op.name in _BUILT_IN:
        needs_options = op.name in ("TFLite_Detection_PostProcess", "FusedBatchNormV3")
        return (
            f"{op.name} lacks its options" if needs_options and not op.has_custom_options else None
        )
    if not op.has_custom_options:
        return f"onert needs options on the custom operator {op.name}, even if they are empty"
    for tensor in (graph.tensors[index] for index in (*op.inputs, *op.outputs)):
        if tensor.type not in _CUSTOM_TYPES or len(tensor.shape) > MAX_RANK:
            return f"onert cannot pass {tensor.type} of rank {len(tensor.shape)} to {op.name}"
    return None


def in_shapes(model: FlatModel, shapes: list[Shapes]) -> str | None:
    for graph, found in zip(model.graphs, shapes):
        if any(shape and prod(shape) >= _MAX_ELEMENTS for shape in found):
            return f"onert cannot hold a tensor of {_MAX_ELEMENTS} elements or more"
        for search in (_in_unknown, _in_features, _in_flattened):
            if problem := search(graph, found):
                return problem
    return None


def _in_unknown(graph: Graph, shapes: Shapes) -> str | None:
    for op in graph.operators if None in shapes else ():
        fixed = op.name in _NEED_FIXED_SHAPES or (op.custom and op.name not in _BUILT_IN)
        if fixed and any(shapes[index] is None for index in op.outputs):
            return f"onert cannot run {op.name} on a shape that depends on the values of inputs"
    return None


def _in_features(graph: Graph, shapes: Shapes) -> str | None:
    """FULLY_CONNECTED cuts any input into rows, so it would take 4 by 5 values as 5 by 4."""
    for op in graph.operators:
        if op.name == "FULLY_CONNECTED":
            x, weights = (shapes[index] for index in op.inputs[:2])
            resized = x != graph.tensors[op.inputs[0]].shape
            if x and weights and resized and weights[1] not in (prod(x[n:]) for n in range(len(x))):
                return f"FULLY_CONNECTED takes rows of {weights[1]}, got {x}"
    return None


def _in_flattened(graph: Graph, shapes: Shapes) -> str | None:
    """onert ignores FULLY_CONNECTED's keep_dims, and gives rows. Only some operators do not mind."""
    flat: set[int] = set()
    for op in graph.operators:
        if flat and op.name != "RESHAPE" and flat.intersection(op.inputs):
            result = shapes[op.outputs[0]] or ()
            others = [shapes[index] or () for index in op.inputs if index not in flat]
            if op.name not in _ROW_WISE or (
                op.name != "FULLY_CONNECTED"
                and (
                    any(shapes[index] != result for index in flat.intersection(op.inputs))
                    or any(prod(shape[:-1]) > 1 and prod(result[:-2]) > 1 for shape in others)
                )
            ):
                return f"onert would give {op.name} the result of FULLY_CONNECTED without its axes"
            if op.name != "FULLY_CONNECTED":
                flat.update(op.outputs)
        if op.name == "FULLY_CONNECTED" and len(shapes[op.outputs[0]] or (1, 1)) != 2:
            flat.update(op.outputs)
    return None


def index_bounds(graph: Graph, shapes: Shapes, position: int) -> list[int]:
    """The sizes of the axes that all the values of this input are used to index."""
    indices, bounds = {graph.inputs[position]}, []
    for op in graph.operators:
        if op.name in _KEEP_VALUES and op.inputs[0] in indices:
            indices.update(op.outputs)
        elif op.name == "GATHER" and op.inputs[1] in indices and (table := shapes[op.inputs[0]]):
            bounds.append(table[op.options["axis"]])
    return bounds
