"""Apache MXNet: saved checkpoints and Gluon exports, and operators written in Python."""

from __future__ import annotations

from nnffi.runtimes.mxnet.backward import gradients
from nnffi.runtimes.mxnet.composing import Symbol, group, operator, variable
from nnffi.runtimes.mxnet.native_op import NativeOp

__all__ = ["NativeOp", "Symbol", "gradients", "group", "operator", "variable"]
