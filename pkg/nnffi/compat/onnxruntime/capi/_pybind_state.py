from nnffi.compat.onnxruntime import *  # noqa: F403
from nnffi.compat.onnxruntime.errors import *  # noqa: F403
