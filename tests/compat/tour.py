"""A program written for the official package."""

import threading
from pathlib import Path

import numpy as np
import onnxruntime as ort
from onnxruntime.capi import _pybind_state
from onnxruntime.capi.onnxruntime_pybind11_state import (
    Fail,
    InvalidArgument,
    InvalidProtobuf,
    NoSuchFile,
)

CPU = "CPUExecutionProvider"
ort.set_default_logger_severity(4)
ort.disable_telemetry_events()
print(ort.__version__, ort.get_device(), ort.get_available_providers())

options = ort.SessionOptions()
print(
    options.intra_op_num_threads, int(options.graph_optimization_level), options.enable_mem_pattern
)
options.intra_op_num_threads = options.inter_op_num_threads = 2
options.execution_mode = ort.ExecutionMode.ORT_PARALLEL
options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
options.enable_cpu_mem_arena = False
options.log_severity_level = 4

x = np.arange(8, dtype="f").reshape(2, 4)[:, ::2]
for source in ("pair.onnx", Path("pair.onnx"), Path("pair.onnx").read_bytes()):
    session = ort.InferenceSession(
        source, sess_options=options, providers=[(CPU, {"use_arena": 1})]
    )
    print(session._model_path, session.get_providers())
    for names, value in ((None, x), ([], x.tolist()), (["maps", "y"], x), (["y"], x[:0])):
        results = session.run(names, {"x": value})
        print(
            results,
            [result.flags.writeable for result in results if isinstance(result, np.ndarray)],
        )

print([(arg.name, arg.type, arg.shape) for arg in session.get_inputs() + session.get_outputs()])
meta = session.get_modelmeta()
print(
    meta.producer_name,
    meta.graph_name,
    meta.domain,
    meta.description,
    meta.version,
    meta.custom_metadata_map,
)
session.set_providers(ort.get_available_providers())
print(session.get_providers(), sorted(session.get_provider_options().items()))

print(session._providers, len({*session._inputs_meta}), CPU in ort.get_all_providers())
print(
    session.run_with_ort_values(["maps"], {"x": ort.OrtValue.ortvalue_from_numpy(x.copy())})[
        0
    ].data_type()
)
print(_pybind_state.SessionOptions is ort.SessionOptions)

stop = ort.RunOptions()
stop.terminate = True
Path("junk.onnx").write_bytes(b"\x08\xff\xff")
for expected, mistake in (
    (InvalidArgument, lambda: session.run(None, {"x": x.astype("f8")})),
    (InvalidArgument, lambda: session.run(None, {"x": x[:, :1]})),
    (InvalidArgument, lambda: session.run(["z"], {"x": x})),
    (ValueError, lambda: session.run(None, {})),
    (Fail, lambda: session.run(None, {"x": x}, stop)),
    (AttributeError, lambda: setattr(options, "intra_op_threads", 1)),
    (NoSuchFile, lambda: ort.InferenceSession("gone.onnx")),
    (InvalidProtobuf, lambda: ort.InferenceSession("junk.onnx")),
):
    try:
        mistake()
    except expected:
        print(expected.__name__)
stop.terminate = False
print(session.run(["y"], {"x": x}, stop))

session = ort.InferenceSession("negate.onnx", options)
x = np.ascontiguousarray(x)
value = ort.OrtValue.ortvalue_from_numpy(x)
print(
    value.shape(), value.data_type(), value.element_type(), value.device_name(), value.is_tensor()
)
print(
    value.data_ptr() == x.ctypes.data, value.tensor_size_in_bytes(), session.run(None, {"x": value})
)
print(session.run_with_ort_values(["y"], {"x": value})[0].numpy())

binding = session.io_binding()
binding.bind_cpu_input("x", x)
binding.bind_output("y")
session.run_with_iobinding(binding)
print(binding.copy_outputs_to_cpu(), binding.get_outputs()[0].shape())
y = np.zeros((2, 2), "f")
binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
binding.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
seen = []
for n in range(40):
    x[0, 0] = n
    session.run_with_iobinding(binding)
    seen.append((y[0, 0].item(), binding.copy_outputs_to_cpu()[0][0, 0].item()))
print(seen)
target = ort.OrtValue.ortvalue_from_shape_and_type([2, 2], np.float32)
binding.clear_binding_outputs()
binding.bind_ortvalue_input("x", value)
binding.bind_ortvalue_output("y", target)
value.update_inplace(np.ones((2, 2), "f"))
session.run_with_iobinding(binding)
print(target.numpy())

done = threading.Event()
session.run_async(None, {"x": x}, lambda *answer: (print(answer), done.set()), "mine")
done.wait()
