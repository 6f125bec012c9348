"""A saved graph, read and edited as JSON before MXNet sees it."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence
    from typing import Any

    Node = dict[str, Any]

VARIABLE = "null"
PYTHON_OPERATORS = ("_Native", "_NDArray", "Custom")
"""Their code is not in the file. The first two hold an address in the process that saved them."""

_LOSS_HEADS = (
    "SoftmaxOutput Softmax SVMOutput LinearRegressionOutput LogisticRegressionOutput"
    " MAERegressionOutput"
).split()
# Every input of these but the first is a weight.
_LAYERS = (
    "Convolution Deconvolution FullyConnected Embedding BatchNorm LayerNorm InstanceNorm GroupNorm"
).split()
_WEIGHT_ENDINGS = ("weight", "bias", "gamma", "beta", "_parameters")
_WEIGHT_ATTRIBUTES = ("__lr_mult__", "__wd_mult__", "__init__")
_ATTRIBUTE_KEYS = ("param", "attr", "attrs")
_FIRST_STABLE_FORMAT = 10000


def attributes(node: Node) -> dict[str, str]:
    """Each of three generations of the format keeps them under a key of its own."""
    return {name: value for key in _ATTRIBUTE_KEYS for name, value in node.get(key, {}).items()}


def encode(document: object) -> bytes:
    # MXNet's reader knows no \u escapes.
    return json.dumps(document, ensure_ascii=False).encode()


def decode(text: bytes) -> Any:
    return json.loads(text, strict=False)


class Graph:
    """Raises `ValueError` for text that is not a graph. An edge is [node, output, version]."""

    def __init__(self, text: bytes, version: int) -> None:
        try:
            self._document = decode(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"it is not valid JSON ({error})") from None
        _check(self._document)
        self.nodes: list[Node] = self._document["nodes"]
        self.heads: list[list[int]] = self._document["heads"]
        notes = self._document.get("attrs", {})
        self.saved_by: int | None = notes.get("mxnet_version", [0, None])[1]
        self.numpy_shapes = bool(notes.get("is_np_shape", [0, 0])[1])
        if _FIRST_STABLE_FORMAT <= (self.saved_by or 0) < version:
            # MXNet has nothing to upgrade in these, but would print that it is doing so.
            notes["mxnet_version"] = ["int", version]
        self.variables = {node["name"]: node for node in self.nodes if node["op"] == VARIABLE}
        self.python_nodes = [
            index for index, node in enumerate(self.nodes) if node["op"] in PYTHON_OPERATORS
        ]

    def text(
        self,
        replaced: Mapping[int, Node],
        heads: Sequence[Sequence[int]] | None = None,
    ) -> bytes:
        """The JSON for MXNet. Every node in `python_nodes` must be replaced."""
        nodes = list(self.nodes)
        for index, node in replaced.items():
            nodes[index] = node
        for index in self.python_nodes:
            # Behind a copy, `_Native` is never asked to add to a gradient, which it cannot do.
            node, first = replaced[index], len(nodes)
            for edge in node["inputs"]:
                unique = {"__place__": str(len(nodes))}  # Or MXNet would merge equal copies.
                nodes.append(
                    {"op": "_copy", "name": node["name"], "attrs": unique, "inputs": [edge]}
                )
            nodes[index] = {**node, "inputs": [[copy, 0, 0] for copy in range(first, len(nodes))]}
        return encode({**self._document, "nodes": nodes, "heads": heads or self.heads})

    def outputs_read(self) -> dict[int, int]:
        """How many outputs each node must have, by its position."""
        edges = (*self.heads, *(edge for node in self.nodes for edge in node["inputs"]))
        return {edge[0]: edge[1] + 1 for edge in sorted(edges)}

    def declared_shape(self, name: str) -> tuple[int | None, ...] | None:
        text = attributes(self.variables.get(name, {})).get("__shape__", "")
        sizes = [size.strip(" L") for size in text.strip("()[] ").split(",") if size.strip()]
        return tuple(int(size) or None if size.isdigit() else None for size in sizes) or None

    def declared_dtype(self, name: str) -> int | None:
        code = attributes(self.variables.get(name, {})).get("__dtype__", "")
        return int(code) if code.isdigit() else None

    def weight_names(self) -> set[str]:
        """The variables that look like weights. The format does not mark them."""
        named = {
            name
            for name, node in self.variables.items()
            if name.endswith(_WEIGHT_ENDINGS) or attributes(node).keys() & _WEIGHT_ATTRIBUTES
        }
        used = (self.nodes[index] for index in self._weight_nodes())
        return named | {node["name"] for node in used if node["op"] == VARIABLE}

    def weights_depend_on(self, inputs: Collection[str]) -> bool:
        return not self._downstream(inputs).isdisjoint(self._weight_nodes())

    def misleads_fusion(self) -> bool:
        """MXNet 1.9.1 folds these into the convolution before them, and gets them wrong."""
        return any(
            (node["op"] == "BatchNorm" and attributes(node).get("axis", "1") != "1")
            or (node["op"] == "elemwise_add" and len({edge[0] for edge in node["inputs"]}) == 1)
            for node in self.nodes
        )

    def detach_labels(self, fed: Collection[str]) -> dict[str, str]:
        """Give each loss head a label of its own, unless its label comes from one of `fed`.

        A head's output does not depend on its label, and the head can tell the new one's shape,
        whatever was done to the old one. Returns the new names, each with the head's name.
        """
        kept = self._downstream(fed)
        labels: dict[str, str] = {}
        for node in list(self.nodes):
            edges = node["inputs"]
            if node["op"] in _LOSS_HEADS and len(edges) == 2 and edges[1][0] not in kept:
                name = f"{node['name']} (unfed label {len(labels)})"
                edges[1] = [len(self.nodes), 0, 0]
                self.nodes.append({"op": VARIABLE, "name": name, "inputs": []})
                labels[name] = node["name"]
        return labels

    def as_in_inference(self) -> dict[int, Node]:
        """Replacements under which a training pass computes what inference does."""
        replaced = {}
        for index, node in enumerate(self.nodes):
            kind, old = node["op"], attributes(node)
            if kind.endswith(("BatchNorm", "BatchNorm_v1", "BatchNormWithReLU")):
                new = {"use_global_stats": "True"}
            elif kind == "RNN" or (kind == "Dropout" and old.get("mode") != "always"):
                new = {"p": "0"}
            else:
                continue
            rest = {key: value for key, value in node.items() if key not in _ATTRIBUTE_KEYS}
            replaced[index] = {**rest, "attrs": old | new}
        return replaced

    def _weight_nodes(self) -> set[int]:
        layers = (node for node in self.nodes if node["op"] in _LAYERS)
        return {edge[0] for node in layers for edge in node["inputs"][1:]}

    def _downstream(self, names: Collection[str]) -> set[int]:
        found: set[int] = set()
        for index, node in enumerate(self.nodes):
            if node["op"] == VARIABLE:
                if node["name"] in names:
                    found.add(index)
            elif any(edge[0] in found for edge in node["inputs"]):
                found.add(index)
        return found


def _check(document: Any, nested: bool = False) -> None:
    """MXNet follows a graph's edges without looking where they lead."""
    try:
        nodes = document["nodes"]
        for index, node in enumerate(nodes):
            if not all(
                isinstance(text, str)
                for text in (node["op"], node["name"], *attributes(node).values())
            ):
                raise TypeError
            _check_edges(node["inputs"], index, f'node "{node["name"]}"')
            if nested and node["op"] in PYTHON_OPERATORS:
                raise ValueError(f'the Python operator "{node["name"]}" is inside a subgraph')
            for subgraph in node.get("subgraphs", ()):
                _check(subgraph, nested=True)
        _check_edges(document["heads"], len(nodes), "an output")
        notes = document.get("attrs", {})
        numbers = [notes[key][1] for key in ("mxnet_version", "is_np_shape") if key in notes]
        if not document["heads"] or not all(isinstance(number, int) for number in numbers):
            raise TypeError
    except (LookupError, TypeError, AttributeError):
        raise ValueError("it is JSON, but not an MXNet graph") from None


def _check_edges(edges: Any, limit: int, reader: str) -> None:
    for source, output, *_ in edges:
        if not all(type(number) is int for number in (source, output)):
            raise ValueError(
                f"{reader} has the edge {[source, output]}, which is not whole numbers"
            )
        if not (0 <= source < limit and output >= 0):
            raise ValueError(
                f"{reader} reads output {output} of node {source}, which does not precede it"
            )
