"""One program, run on the official package and on the drop-in, prints the same."""

import pickle
import weakref
from pathlib import Path

import pytest

import nnffi
from tests.support.downloads import peer, run
from tests.support.leaks import collect
from tests.support.onnx_models import mapping, model, node, sequence, tensor, unary
from tests.support.processes import script
from tests.support.runtimes import require

SWAP = (
    "import sys, nnffi.compat.onnxruntime\nsys.modules['onnxruntime'] = nnffi.compat.onnxruntime\n"
)
ROWS = tensor(shape=("batch", 2))
PAIR = model(
    [
        node("Neg", "x", "y"),
        node("ZipMap", "x", "maps", "ai.onnx.ml", classlabels_strings=["a", "b"]),
    ],
    {"x": ROWS},
    {"y": ROWS, "maps": sequence(mapping("string", tensor(shape=())))},
    metadata={"key": "value"},
)


@pytest.fixture
def ort(np):
    require("onnxruntime")
    import nnffi.compat.onnxruntime

    return nnffi.compat.onnxruntime


def test_a_tour_of_the_api_prints_the_same(ort, tmp_path):
    (tmp_path / "pair.onnx").write_bytes(PAIR)
    (tmp_path / "negate.onnx").write_bytes(unary("Neg", ROWS))
    tour = (
        f"import os; os.chdir({str(tmp_path)!r})\n"
        + Path(__file__).with_name("tour.py").read_text()
    )
    expected = run(peer("onnxruntime==1.32.0"), "-c", tour).splitlines()
    assert len(expected) > 30
    assert script(SWAP + tour).splitlines() == expected


def test_what_the_official_package_misreads(ort, np):
    def identity(dtype, x):
        return (
            ort.InferenceSession(unary("Identity", tensor(dtype))).run(None, {"x": x})[0].tolist()
        )

    assert identity("float32", np.array([1, 2], ">f4")) == [1, 2]
    assert identity("float32", np.float32(2)) == 2
    assert identity("string", np.array(["a\0b"])) == ["a\0b"]
    assert identity("string", np.array([b"ab", b"cd"])) == ["ab", "cd"]
    assert identity("string", np.array([b"ab"], object)) == ["ab"]
    with pytest.raises(
        ort.capi.onnxruntime_pybind11_state.InvalidArgument, match=r"1\.7 does not fit int64"
    ):
        identity("int64", [1.7, 2.2])


def test_option_values_may_be_ints_and_booleans(ort):
    options = ort.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", False)
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"
    session = ort.InferenceSession(
        PAIR, options, ["CPUExecutionProvider"], [{"use_arena": True, "size": 3}]
    )
    assert session.get_provider_options() == {
        "CPUExecutionProvider": {"use_arena": "1", "size": "3"}
    }


def test_a_session_pickles(ort):
    session = pickle.loads(pickle.dumps(ort.InferenceSession(PAIR)))
    assert session.run(["maps"], {"x": [[1, 2]]}) == [[{"a": 1, "b": 2}]]


def test_device_memory_is_refused_rather_than_misread(ort, np):
    with pytest.raises(nnffi.Error, match="CPU memory only"):
        ort.InferenceSession(PAIR).io_binding().bind_input(
            "x", "cuda", 0, np.float32, [1, 2], 1 << 40
        )


def test_no_ortvalue_is_kept_after_its_run(ort, np):
    session, alive = ort.InferenceSession(PAIR), []
    for _ in range(5):
        value = ort.OrtValue.ortvalue_from_numpy(np.ones((1, 2), "f"))
        session.run(None, {"x": value})
        alive.append(weakref.ref(value))
    del value
    collect()
    assert [each() for each in alive] == [None] * 5
