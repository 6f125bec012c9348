"""Real models give the official package's outputs."""

import json
import math

import pytest

import nnffi
from tests.support import real_models
from tests.support.downloads import peer, run
from tests.support.processes import script

OFFICIAL = """
import json, sys, numpy, onnxruntime
session = onnxruntime.InferenceSession(sys.argv[1])
types = {i.name: i.type[7:-1].replace("float", "float32") for i in session.get_inputs()}
for feed in json.load(sys.stdin):
    results = session.run(None, {name: numpy.array(value, types[name]) for name, value in feed.items()})
    print(json.dumps([result.ravel().tolist() for result in results]))
"""


def assert_official(path, feeds, results):
    lines = run(
        peer("onnxruntime==1.32.0"), "-c", OFFICIAL, path, input=json.dumps(feeds)
    ).splitlines()
    for line, ours in zip(lines, results):
        for expected, result in zip(json.loads(line), ours):
            assert result.reshape([result.size]).tolist() == pytest.approx(expected, abs=1e-5)
    assert len(lines) == len(results)


def test_silero_vad_with_its_recurrent_state():
    state, feeds, results = [[[0.0] * 128]] * 2, [], []
    with nnffi.load(real_models.silero_vad(), threads=1) as session:
        for chunk in range(6):
            audio = [[math.sin(n * (chunk + 1) / 20) * math.sin(n / 90) for n in range(576)]]
            feeds.append({"input": audio, "state": state, "sr": 16000})
            results.append(session.run(feeds[-1]))
            state = results[-1][1].tolist()
    assert_official(real_models.silero_vad(), feeds, results)


def test_minilm_with_changing_lengths():
    feeds = []
    for length in (5, 5, 5, 9, 12, 7, 20):
        ids = [[101, *range(2000, 2000 + length), 102]]
        feeds.append(
            {
                "input_ids": ids,
                "attention_mask": [[1] * len(ids[0])],
                "token_type_ids": [[0] * len(ids[0])],
            }
        )
    with nnffi.load(real_models.minilm()) as session:
        results = [session.run(feed) for feed in feeds]
    assert results[-1][0].shape == (1, 22, 384)
    assert_official(real_models.minilm(), feeds, results)


def test_large_tensors_are_not_copied():
    code = """
        import array
        from tests.support.onnx_models import tensor, unary
        session = nnffi.load(unary("Relu", tensor(shape=(None,))), threads=1)
        x = array.array("f", [1]) * (16 << 20)
        nnffi.Tensor(x).pointer()
        from tests.support.leaks import resident_bytes
        before = resident_bytes()
        (y,) = session.run(x)
        print((resident_bytes() - before) >> 20)
    """
    assert 60 <= int(script(code)) < 80
