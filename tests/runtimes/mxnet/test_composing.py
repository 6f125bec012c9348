import pytest

import nnffi
from nnffi import OptionError, StateError
from nnffi.runtimes.mxnet import gradients, group, operator, variable
from tests.kits import BIAS, WEIGHTS, dense
from tests.runtimes.mxnet.operators import Power

X = variable("x")


def test_inputs_left_out_become_weights():
    y = operator("FullyConnected", variable("x", (None, 4)), name="fc", num_hidden=3)
    with y.load(params={"fc_weight": WEIGHTS, "fc_bias": BIAS}) as session:
        assert session.run([1, 2, 3, 4])[0].tolist() == dense([[1, 2, 3, 4]])
        found = gradients(session, [1, 2, 3, 4], wrt=["fc_weight"])
    assert {name: value.tolist() for name, value in found.items()} == {
        "fc_weight": [[1, 2, 3, 4]] * 3
    }


def test_several_inputs_and_outputs():
    first, second = operator("SliceChannel", X, num_outputs=2, axis=0)
    with group(operator("Concat", second, first, variable("x"), dim=0), first).load() as session:
        assert [y.tolist() for y in session.run([1, 2])] == [[2, 1, 1, 2], [1]]


def test_a_saved_symbol_loads_with_its_operators(tmp_path):
    path = tmp_path / "net-symbol.json"
    path.write_text(Power()(operator("abs", X), name="power").to_json())
    assert "info" not in path.read_text()
    with nnffi.load(path, operators={"power": Power(3)}) as session:
        assert session.run([-2])[0].tolist() == [8]


def test_gradients_pass_through_max_pooling():
    y = operator("Pooling", X, kernel=(2, 2), pool_type="max")
    with y.load() as session:
        assert gradients(session, [[[[1, 5], [2, 3]]]])["x"].tolist() == [[[[0, 1], [0, 0]]]]


def test_the_gradient_of_a_loss_head_needs_its_label():
    y = operator("LinearRegressionOutput", X, name="loss")
    with y.load() as session, pytest.raises(StateError, match='"loss" needs its label'):
        gradients(session, [3])
    with y.load(inputs=["x", "loss_label"]) as session:
        assert gradients(session, [3], [1], wrt=["x"])["x"].tolist() == [2]


@pytest.mark.parametrize(
    ("compose", "message"),
    [
        (lambda: operator("concat", X), "no operator 'concat'; similar names: Concat"),
        (lambda: operator("FullyConnected", X), "num_hidden"),
        (lambda: operator("Activation", X, act_type="relu", slope=1), "slope"),
        (lambda: operator("relu", X, X), "Incorrect number of arguments"),
        (lambda: operator("relu", [1.0]), "Symbol with one output"),
        (lambda: operator("relu", group(X, X)), "Symbol with one output"),
        (lambda: operator("_Native", X, info="0x10"), "not a built-in operator"),
        (lambda: variable("a\0b"), "printable"),
        (lambda: group(), "one or more symbols"),
        (lambda: Power()(X, X), "Power takes data, got 2 inputs"),
        (lambda: Power()(Power()(X, name="p"), name="p").load(), 'both named "p"'),
    ],
)
def test_a_mistake_shows_where_it_is_made(compose, message):
    with pytest.raises(OptionError, match=message):
        compose()
