"""Run ONNX's own node tests through the official package and the drop-in, side by side.

`python -m tests.compat.conformance` prints one JSON object: for each case, each side's outcome.
"""

import json
import logging
import warnings

import numpy as np
import onnx
import onnxruntime as official
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests
from onnx.backend.test.runner import Runner

import nnffi.compat.onnxruntime as drop_in


def value(given):
    return (
        numpy_helper.to_array(given)
        if isinstance(given, onnx.TensorProto)
        else np.asarray(given)
        if isinstance(given, np.generic)
        else given
    )


def open_session(package, model):
    options = package.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return package.InferenceSession(model.SerializeToString(), options)


def feed(case, inputs):
    return dict(zip((port.name for port in case.model.graph.input), map(value, inputs)))


def outcome(package, case):
    """pass, wrong (other values), load or run (the runtime refused), or binding (anything else)."""
    try:
        session = open_session(package, case.model)
    except Exception as error:
        return "load", str(error)
    # Three runs, so that the drop-in's faster paths are judged too. Dropout's noise moves on.
    for inputs, expected in list(case.data_sets) * (1 if "dropout" in case.name else 3):
        try:
            results = session.run(None, feed(case, inputs))
        except Exception as error:
            return "run" if "Non-zero status code" in str(error) else "binding", str(error)
        try:
            Runner.assert_similar_outputs(list(map(value, expected)), results, case.rtol, case.atol)
        except Exception as error:
            return "wrong", str(error)
    return "pass", ""


def runtime_is_to_blame(case):
    """Whether the official package gets the same wrong values, once cast to a type that it carries."""
    widened = onnx.ModelProto.FromString(case.model.SerializeToString())
    del widened.graph.output[:]
    for port in case.model.graph.output:
        if port.type.tensor_type.elem_type > onnx.TensorProto.COMPLEX128:
            name = f"{port.name} as float"
            widened.graph.node.append(onnx.helper.make_node("Cast", [port.name], [name], to=1))
            port = onnx.helper.make_tensor_value_info(name, 1, None)
        widened.graph.output.append(port)
    inputs = feed(case, case.data_sets[0][0])
    for port in widened.graph.input:
        if port.type.tensor_type.elem_type > onnx.TensorProto.COMPLEX128:
            widened.graph.initializer.append(numpy_helper.from_array(inputs[port.name], port.name))
    constants = {tensor.name for tensor in widened.graph.initializer}
    theirs = open_session(official, widened).run(
        None, {k: v for k, v in inputs.items() if k not in constants}
    )
    ours = open_session(drop_in, case.model).run(None, inputs)
    # Bernoulli is random, and has no seed.
    return "bernoulli" in case.name or same(ours, theirs)


def same(ours, theirs):
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    return repr(ours.astype(theirs.dtype).tolist()) == repr(theirs.tolist())


def judge(case):
    theirs, ours = outcome(official, case), outcome(drop_in, case)
    return theirs, ("binding", ours[1]) if ours[0] == "wrong" and not runtime_is_to_blame(
        case
    ) else ours


def main():
    warnings.simplefilter("ignore")
    logging.disable()
    official.set_default_logger_severity(4)
    cases = load_model_tests(kind="node")
    print(json.dumps({case.name: judge(case) for case in cases}))


if __name__ == "__main__":
    main()
