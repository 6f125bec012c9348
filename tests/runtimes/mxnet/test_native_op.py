import array
import json
import pickle
import random

import pytest

import nnffi
from nnffi import InputError, InvalidHandleError, ModelError, OptionError, StateError, Tensor
from nnffi.core.host import address
from nnffi.runtimes.mxnet import NativeOp, gradients, group, operator, variable
from nnffi.runtimes.mxnet.sites import Site
from tests.runtimes.mxnet.operators import Power, Project, flat
from tests.support.leaks import collect
from tests.support.mxnet_models import graph, node
from tests.support.processes import script

X = variable("x")
METHODS = ["list_arguments", "list_outputs", "infer_shape", "forward", "backward"]


def sites():
    objects = map(nnffi.from_handle, nnffi.live_handles())
    return [each for each in objects if isinstance(each, Site)]


def with_method(name, function):
    return type("Odd", (Power,), {name: function})()


def test_runs_between_built_in_operators_as_shapes_change():
    y = operator("negative", Power(3)(operator("_plus_scalar", X, scalar=1)))
    with y.load() as session:
        for values in [[1, 2], [0, 1, 2], [3, 4]] * 3:
            assert session.run(values)[0].tolist() == [-((x + 1) ** 3) for x in values]
        x = array.array("f", [0])
        step = session.bind(x)
        for x[0] in range(4):
            assert step()[0].tolist() == [-((x[0] + 1) ** 3)]


def test_callbacks_get_the_right_shapes_where_all_differ():
    seen = []

    class Watched(Project):
        def forward(self, inputs):
            seen.append([x.shape for x in inputs])
            return super().forward(inputs)

        def backward(self, *groups):
            seen.append([x.shape for tensors in groups for x in tensors])
            return super().backward(*groups)

    with Watched()(X, variable("d"), name="p").load() as session:
        assert [info.name for info in session.outputs] == ["p_lengths", "p_norm"]
        gradients(session, [[1, 2, 3], [4, 5, 6]], [1, 0, 2])
    assert seen == [[(2, 3), (3,)], [(2, 3), (3,), *[(2,), (1, 1, 1)] * 2]]


def test_one_operator_serves_nodes_of_different_shapes():
    square = Power()
    with group(square(X), square(operator("sum", X, axis=0))).load() as session:
        for _ in range(3):
            results = session.run([[1, 2], [3, 4]])
            assert [y.tolist() for y in results] == [[[1, 4], [9, 16]], [16, 36]]


def test_gradients_match_finite_differences():
    hidden = operator("FullyConnected", X, name="fc", num_hidden=3)
    lengths, norm = Project()(Power(3)(operator("tanh", hidden)), variable("d"))
    shapes = {"x": (2, 4), "fc_weight": (3, 4), "fc_bias": (3,), "d": (3,)}
    draw = random.Random(0)
    feed = {}
    for name, shape in shapes.items():
        count = shape[0] * (shape[1] if shape[1:] else 1)
        feed[name] = Tensor([draw.uniform(-1, 1) for _ in range(count)], shape=shape)
    heads = [[2, -1], [0.5]]
    with group(operator("sin", lengths), norm).load(inputs=list(shapes)) as session:

        def loss(values, index, step):
            old, values[index] = values[index], values[index] + step
            results = session.run(feed)
            values[index] = old
            return sum(a * b for y, head in zip(results, heads) for a, b in zip(flat(y), head))

        found = gradients(session, feed, output_gradients=heads)
        for name, tensor in feed.items():
            values = memoryview(tensor).cast("B").cast("f")
            slopes = [
                (loss(values, n, 0.002) - loss(values, n, -0.002)) / 0.004
                for n in range(len(values))
            ]
            assert found[name].shape == shapes[name]
            assert max(map(abs, slopes)) > 0.05
            assert flat(found[name]) == pytest.approx(slopes, abs=2e-3)


def test_gradients_add_up_over_many_uses():
    """From eight uses, MXNet would have each operator add to the gradient, which `_Native` cannot."""
    with operator("add_n", *(Power()(X) for _ in range(12))).load() as session:
        assert gradients(session, [1, 2])["x"].tolist() == [24, 48]


def test_a_loss_needs_no_output_gradients():
    class Loss(Power):
        needs_output_gradients = False

        def list_arguments(self):
            return ["data", "label"]

        def backward(self, inputs, outputs, output_gradients):
            assert output_gradients == []
            return [[x - t for x, t in zip(*map(flat, inputs))], None]

    with Loss()(X, variable("t")).load() as session:
        found = gradients(session, [3, 5], [1, 1])
    assert {name: value.tolist() for name, value in found.items()} == {"x": [2, 4], "t": [0, 0]}


def test_numpy_operators_and_results(np):
    class Exp(NativeOp):
        def forward(self, inputs):
            return [np.exp(inputs[0].numpy())]

        def backward(self, inputs, outputs, output_gradients):
            return [np.multiply(outputs[0], output_gradients[0])]

    x = np.arange(6, dtype="f").reshape(2, 3)
    with Exp()(X).load(numpy=True) as session:
        found = gradients(session, x)["x"]
    assert type(found) is np.ndarray
    np.testing.assert_allclose(found, np.exp(x), rtol=1e-6)


def test_the_five_context_pointers_carry_a_live_handle():
    collect()
    before = sites()
    with Power()(X).load() as session:
        session.run([1])
        (site,) = (each for each in sites() if each not in before)
        assert {address(getattr(site.info, f"p_{name}")) for name in METHODS} == {site.handle}
    assert not nnffi.verify_handle(site.handle)


def test_a_callback_verifies_its_handle():
    script("""
        from tests.runtimes.mxnet.test_native_op import Power, X, sites
        session = Power()(X).load()
        session.run([1])
        sites()[0].close()
        try:
            session.run([1])
        except nnffi.InvalidHandleError:
            assert session.run([3, 4])[0].tolist() == [9, 16]
        else:
            raise AssertionError
    """)


def test_tensors_that_a_callback_keeps_are_its_own():
    script("""
        from tests.runtimes.mxnet.test_native_op import NativeOp, X, collect, gradients
        kept = []
        class Keeper(NativeOp):
            def forward(self, inputs):
                kept.extend(inputs)
                return inputs
            def backward(self, inputs, outputs, output_gradients):
                kept.extend(inputs + outputs + output_gradients)
                return output_gradients
        with Keeper()(X).load() as session:
            for n in range(3):
                x = nnffi.Tensor([float(n)] * 100_000)
                gradients(session, x, output_gradients=[x])
        collect()
        assert [memoryview(tensor)[-1] for tensor in kept] == [0] * 4 + [1] * 4 + [2] * 4
        for tensor in kept:
            memoryview(tensor)[-1] = 7
    """)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", [ZeroDivisionError, ValueError, KeyboardInterrupt])
def test_an_exception_reaches_the_caller(method, kind, capfd):
    armed = []

    def fail(self, *arguments):
        if armed:
            raise kind("mine")
        return getattr(Power, method)(self, *arguments)

    with Power()(with_method(method, fail)(X)).load() as session:
        armed.append(True)
        with pytest.raises(kind, match=r"^mine$") as caught:
            gradients(session, [2])
        assert caught.traceback[-1].name == "fail"
        armed.clear()
        assert gradients(session, [2])["x"].tolist() == [32]
    assert capfd.readouterr().err == ""


def test_an_exception_reaches_the_caller_of_a_repeated_run_once():
    calls = []

    def invert(self, inputs):
        calls.append(inputs[0].item())
        return [[1 / calls[-1]]]

    x = array.array("f", [2])
    with with_method("forward", invert)(X).load() as session:
        for run in (session.bind(x), lambda: session.run(x)):
            calls.clear()
            for x[0] in (2, 2, 2, 0, 4):
                if x[0]:
                    assert run()[0].item() == 1 / x[0]
                else:
                    with pytest.raises(ZeroDivisionError):
                        run()
            assert calls == [2, 2, 2, 0, 4]


@pytest.mark.parametrize(
    ("method", "answer", "message"),
    [
        ("list_arguments", "data", "Odd.list_arguments must return a list of distinct names"),
        ("list_outputs", [], "Odd.list_outputs must return"),
        ("infer_shape", None, 'infer_shape of Odd at node "odd" must return a list'),
        ("infer_shape", [2], "gave 2; a shape is"),
        ("infer_shape", [(2, -1)], "a shape is"),
        ("infer_shape", [(1 << 20, 1 << 20)], "a shape is"),
        ("forward", None, "one item for each of output, got None"),
        ("forward", [None], "None does not fit"),
        ("forward", [[1, 2, 3]], r'"output" from forward .* shape \(2,\), got .* \(3,\)'),
        ("backward", [array.array("d", [1, 2])], '"data" from backward .* got float64'),
    ],
)
def test_a_wrong_answer_is_an_error(method, answer, message):
    op = with_method(method, lambda *_: answer)
    with pytest.raises(nnffi.Error, match=message):
        gradients(Power()(op(X, name="odd")).load(), [1, 2])


def test_a_method_that_is_not_defined():
    with pytest.raises(StateError, match="NativeOp does not define forward"):
        NativeOp()(X).load().run([1])
    with pytest.raises(StateError, match="Odd does not define backward"):
        gradients(with_method("backward", NativeOp.backward)(X).load(), [1])


def test_a_callback_cannot_run_a_model():
    other = operator("relu", X).load()
    nested = []

    def forward(self, inputs):
        return other.run(inputs[0]) if nested else inputs

    with other, with_method("forward", forward)(X).load() as session:
        for _ in range(2):
            nested.append(True)
            with pytest.raises(StateError, match="callback"):
                session.run([1])
            nested.clear()
            for _ in range(3):
                assert session.run([1])[0].tolist() == [1]


def test_an_input_whose_shape_depends_on_values_is_an_error():
    code = """
        from tests.runtimes.mxnet.test_native_op import Power, X, operator
        try:
            Power()(operator("_contrib_boolean_mask", X, X), name="p").load().run([1, 0])
        except nnffi.InputError as error:
            print(error)
    """
    assert 'node "p" needs inputs whose shapes are known' in script(code)


def test_only_float32():
    with pytest.raises(ModelError, match="float32"):
        Power()(X).load(dtypes={"x": "float64"})


@pytest.mark.parametrize("key", ["attrs", "attr", "param"])
@pytest.mark.parametrize("kind", ["_Native", "_NDArray", "Custom"])
def test_a_saved_graph_takes_a_supplied_operator_and_never_its_own_address(kind, key):
    document = json.loads(graph([node(kind, "x", "mine", info="0x10", op_type="cube")]))
    document["nodes"][1][key] = document["nodes"][1].pop("attrs")
    text = json.dumps(document).encode()
    with pytest.raises(ModelError, match='node "mine" is an operator written in Python'):
        nnffi.load(text)
    op = Power(3)
    for operators in ({"mine": op}, {"cube": op.handle}):
        with nnffi.load(text, operators=operators) as session:
            assert session.run([2])[0].tolist() == [8]


def test_an_address_in_a_subgraph_is_refused():
    document = json.loads(graph([node("_CachedOp", "x", "outer")]))
    document["nodes"][1]["subgraphs"] = [
        json.loads(graph([node("_Native", "x", "y", info="0x10")]))
    ]
    with pytest.raises(ModelError, match='"y" is inside a subgraph'):
        nnffi.load(json.dumps(document).encode())


def test_a_supplied_operator_must_be_live_and_fit_its_node():
    text = graph([node("_Native", "x", "mine")])
    with Power() as closed:
        pass
    for op, kind, message in (
        (Project(), OptionError, "has 1 inputs and 1 outputs, but Project lists 2 and 2"),
        (closed, InvalidHandleError, "closed"),
        (Power, InvalidHandleError, "not a live handle"),
    ):
        with pytest.raises(kind, match=message):
            nnffi.load(text, operators={"mine": op})
    with pytest.raises(InvalidHandleError):
        closed(X)


def test_a_session_outlives_its_operator_and_pickles_with_it():
    with Power(3) as op:
        session = op(X).load()
    handle = op.handle
    del op
    collect()
    assert not nnffi.verify_handle(handle)
    with session, pickle.loads(pickle.dumps(session)) as twin:
        assert session.run([2])[0].tolist() == twin.run([2])[0].tolist() == [8]


def test_forks_exits_and_leaves_no_handle():
    script("""
        import os
        from tests.runtimes.mxnet.test_native_op import Power, X, collect
        session = Power()(X).load()
        for _ in range(3):
            session.run([2])
        if not (child := os.fork()):
            assert [session.run(x)[0].tolist() for x in ([3], [3, 4])] == [[9], [9, 16]]
        else:
            assert os.waitpid(child, 0)[1] == 0
            del session
            collect()
            collect()
            assert nnffi.live_handles() == []
    """)


def test_a_misfit_for_gradients():
    with Power()(X).load() as session:
        for options, message in (
            ({"wrt": ["w"]}, r"names from \['x'\]"),
            ({"wrt": "x"}, "list of names"),
            ({"output_gradients": [1, 2]}, "a list of 1"),
            ({"output_gradients": [[1]]}, r"gradient of .* shape \(2,\)"),
        ):
            with pytest.raises(InputError, match=message):
                gradients(session, [1, 2], **options)
    with pytest.raises(InvalidHandleError):
        gradients(session, [1, 2])
