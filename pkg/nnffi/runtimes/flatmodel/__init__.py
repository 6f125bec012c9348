"""Read and check `.tflite` and `.circle` files, for runtimes that trust whatever they are given."""

from nnffi.runtimes.flatmodel.parts import FlatModel, FlatTensor, Graph, Operator
from nnffi.runtimes.flatmodel.reading import read

__all__ = ["FlatModel", "FlatTensor", "Graph", "Operator", "read"]
