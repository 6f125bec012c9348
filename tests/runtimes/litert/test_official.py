"""Results beside those of the official package, which runs in an interpreter of its own."""

import json
import random
from math import prod

import pytest

import nnffi
from nnffi import ModelError, Tensor
from tests.support.downloads import peer, run
from tests.support.tflite_models import classifier, mediapipe, wake_word

RUNNABLE = """face_detection_full_range_sparse face_detection_short_range face_landmark
    hand_landmark_full hand_landmark_lite hand_recrop iris_landmark palm_detection_full
    palm_detection_lite pose_detection pose_landmark_full selfie_segmentation
    selfie_segmentation_landscape""".split()

STEPS = 5
OFFICIAL = """
import json, pathlib, sys, numpy
from ai_edge_litert.interpreter import Interpreter

model, folder, steps = sys.argv[1], pathlib.Path(sys.argv[2]), int(sys.argv[3])
interpreter = Interpreter(model, num_threads=1)
interpreter.allocate_tensors()
inputs, outputs = interpreter.get_input_details(), interpreter.get_output_details()
for step in range(steps):
    for n, port in enumerate(inputs):
        x = numpy.fromfile(folder / f"x{n}-{step}", port["dtype"])
        interpreter.set_tensor(port["index"], x.reshape(port["shape"]))
    interpreter.invoke()
    for n, port in enumerate(outputs):
        interpreter.get_tensor(port["index"]).tofile(folder / f"y{n}-{step}")
print(json.dumps([
    [port["name"], port["dtype"].__name__, port["shape"].tolist(), port["quantization"]]
    for port in inputs + outputs
]))
"""


def fixed(shape):
    return [1 if size is None else size for size in shape]


def noise(info, seed):
    numbers, shape = random.Random(seed), fixed(info.shape)
    if info.dtype == "float32":
        block = Tensor([numbers.random() for _ in range(1009)]).tobytes()
    else:
        block = numbers.randbytes(1009)
    nbytes = info.dtype.nbytes(prod(shape))
    return Tensor((block * (nbytes // len(block) + 1))[:nbytes], info.dtype, shape)


def described(info):
    scales, zero_points, _ = info.quantization or ([0], [0], 0)
    return [info.name, info.dtype, fixed(info.shape), [*scales, *zero_points]]


def assert_identical(path, folder, steps=STEPS):
    """The last step goes through `bind`."""
    with nnffi.load(path) as session:
        feeds = [[noise(info, step) for info in session.inputs] for step in range(steps)]
        for step, feed in enumerate(feeds):
            for n, tensor in enumerate(feed):
                (folder / f"x{n}-{step}").write_bytes(tensor.tobytes())
        ports = json.loads(run(peer("ai-edge-litert==2.4.1"), "-c", OFFICIAL, path, folder, steps))
        assert list(map(described, (*session.inputs, *session.outputs))) == ports
        ours = [session.run(*feed) for feed in feeds[:-1]] + [session.bind(*feeds[-1])()]
    for step, results in enumerate(ours):
        for n, result in enumerate(results):
            assert result.tobytes() == (folder / f"y{n}-{step}").read_bytes()
    assert len({results[0].tobytes() for results in ours}) > 1


@pytest.mark.parametrize("name", RUNNABLE)
def test_mediapipes_models_give_the_same_bytes(name, tmp_path):
    assert_identical(mediapipe(name), tmp_path)


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_quantised_models_give_the_same_bytes(dtype, tmp_path):
    assert_identical(classifier(dtype).save(tmp_path / "classifier.tflite"), tmp_path)


def test_mediapipes_own_operators_are_named_at_load():
    with pytest.raises(ModelError, match="unresolved custom op: Landmarks2TransformMatrix"):
        nnffi.load(mediapipe("face_landmark_with_attention"))


def test_a_real_int8_model_with_state_gives_the_same_bytes(tmp_path):
    assert_identical(wake_word(), tmp_path, steps=200)
