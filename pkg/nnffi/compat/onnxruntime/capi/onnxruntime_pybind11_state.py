from nnffi.compat.onnxruntime.errors import *  # noqa: F403
