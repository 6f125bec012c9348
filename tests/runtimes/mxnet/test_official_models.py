"""Models that the official package saved, against that package's own answers."""

import pytest

import nnffi
from nnffi.runtimes.mxnet import gradients
from tests.runtimes.mxnet.operators import Power, flat
from tests.support.mxnet_official import answers, exported
from tests.support.processes import script

MODELS = """classifier features last_axis added_to_itself double two_inputs recurrent masked
checkpoint quantised sparse numpy_shapes""".split()


def assert_same(results, expected):
    assert [(y.dtype, y.shape) for y in results] == [(y.dtype, y.shape) for y in expected]
    for ours, theirs in zip(results, expected):
        assert flat(ours) == pytest.approx(flat(theirs), rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("options", [{}, {"fuse": False, "threads": 1}], ids=["default", "unfused"])
@pytest.mark.parametrize("name", MODELS)
def test_gives_the_official_outputs(name, options, capfd):
    runs = answers(name)
    with nnffi.load(exported(name), **options) as session:
        assert [info.name for info in session.inputs] == list(runs[0][0])
        assert [info.dtype for info in session.outputs] == [y.dtype for y in runs[0][1]]
        for feed, expected, _ in runs * 4:
            assert_same(session.run(*feed.values()), expected)
        steps = [session.bind(feed) for feed, _, _ in runs]
        for step, (_, expected, _) in [*zip(steps, runs)] * 3:
            assert_same(step(), expected)
    assert capfd.readouterr() == ("", "")


def test_works_beside_current_numpy(np):
    feed, (expected,), _ = answers("classifier")[1]
    with nnffi.load(exported("classifier"), numpy=True) as session:
        (y,) = session.run(feed["data"].numpy())
    np.testing.assert_allclose(y, expected.numpy(), rtol=1e-4, atol=1e-4)


def test_gives_the_official_gradients_and_leaves_the_model_as_it_was():
    with nnffi.load(exported("smooth")) as session:
        for feed, outputs, expected in answers("smooth") * 2:
            found = gradients(session, feed)
            assert found.keys() == expected.keys()
            assert_same([found[name] for name in expected], [*expected.values()])
            assert_same(session.run(feed), outputs)


def test_an_address_that_the_official_package_saved_is_not_followed():
    path = exported("native")
    assert '"info": "' in path.read_text()
    script(
        """
        try:
            nnffi.load(path)
        except nnffi.ModelError as error:
            assert "operators={'mine': ...}" in str(error), error
        else:
            raise AssertionError
        """,
        path=path,
    )
    with nnffi.load(path, operators={"mine": Power(3)}) as session:
        assert session.run([1, 2])[0].tolist() == [8, 27]
