"""Write MXNet's symbol and parameter files, without MXNet."""

import json
import struct

from nnffi import Tensor

DTYPES = "float32 float64 float16 uint8 int32 int8 int64 bool".split()


def variable(name, shape=None, dtype=None):
    """A size of 0 is free."""
    attributes = {"__shape__": shape, "__dtype__": dtype and DTYPES.index(dtype)}
    return node("null", "", name, **{k: v for k, v in attributes.items() if v is not None})


def node(op, inputs, name, **attributes):
    """`inputs` names earlier nodes, as `name` or `name:output`."""
    attributes = {key: str(value) for key, value in attributes.items()}
    return {"op": op, "name": name, "attrs": attributes, "inputs": inputs}


def graph(nodes, outputs=None, version=10901):
    """A name that no node has is a variable. The output is the last node unless named."""
    saved, places = [], {}

    def edges(names):
        for name, _, output in (each.partition(":") for each in names.split()):
            if name not in places:
                add(variable(name))
            yield [places[name], int(output or 0), 0]

    def add(new):
        saved.append({**new, "inputs": list(edges(new["inputs"]))})
        places[new["name"]] = len(saved) - 1

    for each in nodes:
        add(each)
    document = {
        "nodes": saved,
        "arg_nodes": [n for n, each in enumerate(saved) if each["op"] == "null"],
        "heads": list(edges(outputs or nodes[-1]["name"])),
        "attrs": {"mxnet_version": ["int", version]},
    }
    return json.dumps(document, indent=2, ensure_ascii=False).encode()


def parameters(values):
    data = struct.pack("<3Q", 0x112, 0, len(values))
    for value in values.values():
        tensor = Tensor(value)
        data += struct.pack(f"<Iii{tensor.ndim}q", 0xF993FAC9, 0, tensor.ndim, *tensor.shape)
        data += struct.pack("<3i", 1, 0, DTYPES.index(tensor.dtype)) + tensor.tobytes()
    data += struct.pack("<Q", len(values))
    return data + b"".join(struct.pack("<Q", len(name)) + name for name in map(str.encode, values))


def write(folder, name, nodes, outputs=None, weights=None):
    """Returns the path of the symbol file."""
    if weights:
        (folder / f"{name}-0000.params").write_bytes(parameters(weights))
    path = folder / f"{name}-symbol.json"
    path.write_bytes(graph(nodes, outputs))
    return path
