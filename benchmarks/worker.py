"""Times one statement on request. It also runs on the old Pythons that official bindings need."""

import array
import json
import os
import sys
import timeit
from functools import reduce
from operator import mul

TYPECODES = {"float32": "f", "int32": "i", "int64": "q", "uint8": "B", "int8": "b"}


def value(kind, dtype, shape, fill=None):
    """An input of this kind: numpy, array, tensor or list."""
    size = reduce(mul, shape, 1)
    if fill is None:
        fill = [(n % 17 - 8) / 16 for n in range(251)] if "float" in dtype else [1]
    flat = array.array(TYPECODES[dtype], fill) * (size // len(fill) + 1)
    del flat[size:]
    if kind == "array":
        return flat
    if kind == "numpy":
        import numpy

        return numpy.array(flat, dtype).reshape(shape)
    if kind == "tensor":
        import nnffi

        return nnffi.Tensor(flat, shape=shape)
    nested = flat.tolist()
    for length in reversed(shape[1:]):
        nested = [nested[start : start + length] for start in range(0, len(nested), length)]
    return nested if shape else nested[0]


def main():
    # Runtimes print, so the answers go out on a descriptor of their own.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    setup, statement = json.loads(sys.stdin.readline())
    names = {"value": value}
    exec(setup, names)
    timer = timeit.Timer(statement, "import gc; gc.enable()", globals=names)
    for line in iter(sys.stdin.readline, ""):
        print(timer.timeit(int(line)), file=answers, flush=True)


if __name__ == "__main__":
    main()
