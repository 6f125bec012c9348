import array
import pickle

import pytest

import nnffi
from nnffi import InputError, ModelError, StateError
from tests.runtimes.onert.models import custom_graph, package, prepared, scale
from tests.support.flat_models import Graph
from tests.support.leaks import collect

MODEL = custom_graph(None).to_bytes("circle")


def test_runs_from_a_file_a_package_bytes_or_a_pickle(tmp_path):
    graph = custom_graph(None)
    for source in (
        graph.save(tmp_path / "a.tflite"),
        package(tmp_path / "p", {"a.circle": graph}),
        MODEL,
    ):
        with nnffi.load(source, runtime="onert", custom_ops={"Scale": scale}) as session:
            for count in [1, 3] * 3:
                assert session.run([[1, count]] * count)[0].tolist() == [[-3, -3 * count]] * count
            with pickle.loads(pickle.dumps(session)) as twin:
                assert twin.run([[1, 2]])[0].tolist() == [[-3, -6]]


def test_several_inputs_outputs_and_types():
    graph = Graph()
    inputs = [graph.input("a", (2,), "int32"), graph.input("b", (1,), "uint8")]
    graph.add("Pair", inputs, graph.output("c", (), "bool"), graph.output("d", (3,)), custom=b"")
    seen = []

    def pair(inputs, options):
        seen.append(([(x.dtype, x.tolist()) for x in inputs], options))
        return [True, array.array("f", [1, 2, 3])]

    with nnffi.load(graph.to_bytes("circle"), custom_ops={"Pair": pair}) as session:
        assert [y.tolist() for y in session.run([-1, 2], [200])] == [True, [1, 2, 3]]
    assert seen == [([("int32", [-1, 2]), ("uint8", [200])], b"")]


def test_inputs_that_the_operator_keeps_stay_valid():
    kept = []
    with nnffi.load(
        MODEL, custom_ops={"Scale": lambda inputs, _: kept.extend(inputs) or inputs}
    ) as session:
        for n in range(4):
            session.run([[n, n]])
    collect()
    assert [x.tolist() for x in kept] == [[[n, n]] for n in range(4)]


def test_an_exception_reaches_the_caller_once():
    calls = []

    def picky(inputs, options):
        calls.append(value := inputs[0].tolist()[0][0])
        return scale(inputs, options) if value else 1 / 0

    x = array.array("f", [1, 1])
    with nnffi.load(MODEL, custom_ops={"Scale": picky}) as session:
        for run in [lambda: session.run(x)] * 3 + [session.bind(x)] * 3:
            x[0] = 0
            with pytest.raises(ZeroDivisionError):
                run()
            x[0] = 1
            assert run()[0].tolist() == [[-3, -3]]
    assert calls == [0, 1] * 6


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "Scale must return a list of its 1 outputs"),
        ([[[1, 2]], [[1, 2]]], "Scale must return a list"),
        ([[[1, 2, 3]]], r"output 0 of Scale takes float32 of shape \(1, 2\)"),
        ([array.array("d", [1, 2])], "got float64"),
    ],
)
def test_a_result_that_does_not_fit(result, message):
    with pytest.raises(InputError, match=message):
        nnffi.load(MODEL, custom_ops={"Scale": lambda *_: result}).run([[1, 2]])


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (custom_graph(), "needs the custom operator Scale"),
        (custom_graph(options=None), "needs options on the custom operator Scale"),
        (custom_graph(dtype="int64"), "cannot pass int64 of rank 2 to Scale"),
    ],
)
def test_a_model_whose_operator_cannot_run(graph, message):
    with pytest.raises(ModelError, match=message):
        nnffi.load(graph.to_bytes("circle"))


@pytest.mark.parametrize(("inner", "background"), [("run", False), ("run", True), ("wait", True)])
def test_an_operator_cannot_call_its_own_session(inner, background):
    session = prepared(custom_graph(), Scale=lambda *_: getattr(session, inner)())
    session.set_input(0, array.array("f", [1, 2]))
    session.set_output(0, array.array("f", [0, 0]))
    with session, pytest.raises(StateError):
        session.run_async() or session.wait() if background else session.run()
