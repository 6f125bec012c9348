"""One .tflite model, on each runtime that reads the format."""

import pytest

import nnffi
from tests.support.runtimes import require
from tests.support.tflite_models import classifier, pattern

READERS = ("litert", "onert", "armnn")


@pytest.fixture(autouse=True)
def _installed():
    for runtime in READERS:
        require(runtime)


@pytest.mark.parametrize(("dtype", "slack"), [("float32", 1e-5), ("uint8", 3)])
def test_litert_onert_and_armnn_agree(tmp_path, dtype, slack):
    path = classifier(dtype).save(tmp_path / "classifier.tflite")
    first, *others = (nnffi.load(path, runtime=runtime) for runtime in READERS)
    for seed in range(4):
        image = pattern((1, 16, 16, 3), dtype, seed)
        [expected] = first.run(image)[0].tolist()
        assert max(expected) - min(expected) > 5 * slack
        for other in others:
            assert (other.inputs, other.outputs) == (first.inputs, first.outputs)
            assert other.run(image)[0].tolist()[0] == pytest.approx(expected, abs=slack)


def test_litert_is_the_default():
    with nnffi.load(classifier().to_bytes()) as session:
        assert session.runtime == "litert"
