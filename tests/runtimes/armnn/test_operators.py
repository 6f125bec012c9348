"""Arm NN gives LiteRT's answer or refuses the model. It never gives another answer."""

import pytest

import nnffi
from nnffi import ModelError
from nnffi.runtimes.armnn.library import major_version
from nnffi.runtimes.armnn.limits import MODERN
from tests.runtimes.armnn.operators import CASES
from tests.support.processes import script
from tests.support.runtimes import require
from tests.support.tflite_models import pattern

pytestmark = pytest.mark.usefixtures("armnn")

MISHANDLED = {
    "CONV_2D grouped": "groups",
    "GATHER batch_dims": "batch_dims",
    "PACK negative axis": "a negative axis",
    "RESIZE_BILINEAR half_pixel_centers": "half_pixel_centers",
    "RESIZE_NEAREST_NEIGHBOR align_corners": "align_corners",
    "RESIZE_NEAREST_NEIGHBOR half_pixel_centers": "half_pixel_centers",
    "STRIDED_SLICE ellipsis_mask": "ellipsis_mask",
    "STRIDED_SLICE new_axis_mask": "new_axis_mask",
    "TRANSPOSE_CONV with RELU": "activation",
}
MISHANDLED_BY_20_08 = {
    "FULLY_CONNECTED int8 with 4 scales": "a scale for each channel",
    "FULLY_CONNECTED hybrid": "quantised weights",
    "MEAN negative axis": "a negative axis",
    "PAD int8": "a zero point",
    "PAD uint8": "a zero point",
    "SPLIT negative axis": "a negative axis",
    "TRANSPOSE_CONV overlapping": "SAME padding",
}


def agrees(label):
    """False if Arm NN refuses the model."""
    data = CASES[label].to_bytes()
    try:
        session = nnffi.load(data, runtime="armnn")
    except ModelError:
        return False
    with session, nnffi.load(data, runtime="litert", kernels="builtin") as reference:
        inputs = [pattern(info.shape, info.dtype, n) for n, info in enumerate(session.inputs, 1)]
        for found, expected in zip(session.run(*inputs), reference.run(*inputs)):
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape), label
            # For a hybrid operator, LiteRT rounds the input to int8.
            slack = 1 if "int8" in found.dtype else 0.05 if "hybrid" in label else 1e-4
            found, expected = (each.reshape((each.size,)).tolist() for each in (found, expected))
            assert found == pytest.approx(expected, abs=slack, rel=1e-4), label
    return True


def test_every_operator_is_right_or_refused():
    require("litert")
    code = """
        from tests.runtimes.armnn.test_operators import CASES, agrees
        print(*filter(agrees, CASES), sep="\\n")
    """
    right = set(script(code).splitlines())
    assert len(right) > (150 if major_version() >= MODERN else 95)
    assert {"CONV_2D", "TRANSPOSE_CONV of an even size", "RESIZE_BILINEAR", "PAD", "MEAN"} <= right


@pytest.mark.parametrize("label", [*MISHANDLED, *MISHANDLED_BY_20_08])
def test_a_refusal_names_the_operator_and_the_cause(label):
    if label in MISHANDLED_BY_20_08 and major_version() >= MODERN:
        require("litert")
        assert agrees(label) == ("scales" not in label)
        return
    cause = {**MISHANDLED, **MISHANDLED_BY_20_08}[label]
    with pytest.raises(ModelError, match=f"mishandles {label.split()[0]} with {cause}"):
        nnffi.load(CASES[label].to_bytes(), runtime="armnn")
