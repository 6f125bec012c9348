"""Finding parameters, telling inputs from weights, and damaged files."""

import array
import json

import pytest

import nnffi
from nnffi import InputError, ModelError, OptionError, Tensor
from tests.kits import BIAS, WEIGHTS, dense
from tests.support.mxnet_models import graph, node, parameters, variable, write
from tests.support.processes import script

ROW = [1, 2, 3, 4]
LAYER = node("FullyConnected", "data w b", "fc", num_hidden=3)
VALUES = {"arg:w": WEIGHTS, "arg:b": BIAS}


@pytest.fixture
def path(tmp_path):
    return write(tmp_path, "net", [LAYER], weights=VALUES)


@pytest.fixture
def params(path):
    return path.with_name("net-0000.params")


def check(model, **options):
    with nnffi.load(model, **options) as session:
        assert session.run([ROW, ROW])[0].tolist() == dense([ROW, ROW])
        return session.metadata


@pytest.mark.parametrize("name", ["net-0000.params", "net-12345.params", "net.params"])
def test_finds_the_parameters_beside_the_graph(path, params, name):
    found = params.rename(params.with_name(name))
    for other in ("net-v2-0001.params", "net2-0001.params", "net-0001.states"):
        path.with_name(other).write_bytes(b"not these")
    assert check(path) == {"params": str(found), "saved_by": 10901}


def test_asks_which_of_several_epochs(path, params):
    path.with_name("net-0009.params").write_bytes(parameters({"arg:w": [1.0]}))
    with pytest.raises(ModelError, match=r"net-0000.params to net-0009.params; choose one"):
        nnffi.load(path)
    check(path, params=params)


def test_takes_parameters_as_bytes_or_a_mapping_with_or_without_prefixes(path, params):
    params.unlink()
    check(path, params=parameters({"w": WEIGHTS, "b": BIAS, "unused": [1]}))
    check(path.read_bytes(), params=VALUES)
    check(path, params={"w": Tensor(WEIGHTS), "b": array.array("f", BIAS)})


def test_a_path_that_looks_like_a_url_is_a_path(path, params):
    (path.parent / "disk:").mkdir()
    params.rename(path.parent / "disk:" / "w")
    check(path, params=f"{path.parent}/disk://w")


@pytest.mark.parametrize(
    ("nodes", "missing"),
    [
        ([LAYER], "b"),
        ([node("elemwise_add", "data extra_bias", "y")], "extra_bias"),
        ([node("null", "", "p", __lr_mult__=1.0), node("elemwise_add", "data p", "y")], "p"),
        ([node("BatchNorm", "data w w w variance", "y")], "variance"),
    ],
)
def test_a_missing_weight_is_an_error(tmp_path, nodes, missing):
    path = write(tmp_path, "net", nodes, weights={"arg:w": WEIGHTS})
    with pytest.raises(ModelError, match=rf'weight "{missing}".*net-0000.params" does not have it'):
        nnffi.load(path)


def test_a_missing_parameter_file_is_an_error(path, params):
    params.unlink()
    with pytest.raises(ModelError, match=r'"w" \(nor 1 more\): no net-NNNN.params lies beside it'):
        nnffi.load(path)
    with pytest.raises(FileNotFoundError, match=r"net-0000\.params"):
        nnffi.load(path, params=params)


def test_a_weight_of_the_wrong_shape_is_an_error(tmp_path):
    for first, message in (
        (variable("w", (3, 5)), r'"w" should be .* \(3, 5\), but its value has shape \(3, 4\)'),
        (variable("data", (1, 5)), "Shape inconsistent"),
    ):
        with pytest.raises(ModelError, match=message):
            nnffi.load(write(tmp_path, "net", [first, LAYER], weights=VALUES))


def test_stated_inputs_come_in_order_and_replace_weights(path):
    with nnffi.load(path, inputs=["b", "data"]) as session:
        assert session.run([0, 0, 1], [[0, 0, 0, 0]])[0].tolist() == [[0, 0, 1]]


def test_stated_shapes_and_dtypes_describe_the_ports(path, tmp_path):
    with nnffi.load(path) as session:
        assert [info.shape for info in (*session.inputs, *session.outputs)] == [None, None]
    with nnffi.load(path, shapes={"data": (None, 4)}) as session:
        assert [info.shape for info in session.outputs] == [(None, 3)]
        assert session.run(ROW * 2)[0].tolist() == dense([ROW, ROW])
    nodes = [node("Embedding", "ids w", "y", input_dim=3, output_dim=4)]
    with nnffi.load(graph(nodes), params=VALUES, dtypes={"ids": "int32"}) as session:
        assert session.run(array.array("i", [2, 0]))[0].tolist() == [WEIGHTS[2], WEIGHTS[0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": "data"}, "list of distinct names"),
        ({"inputs": ["data", "nope"]}, "'nope', which is no variable"),
        ({"shapes": (1, 4)}, "mapping"),
        ({"shapes": {"data": (0, 4)}}, "sizes above zero"),
        ({"shapes": {"x": (1, 4)}}, "'x' is not an input; the inputs are data"),
        ({"dtypes": {"data": "int16"}}, "one of float32"),
        ({"params": 7}, "path, bytes or a mapping"),
        ({"params": {"w": [[1], []]}}, "ragged"),
        ({"params": {"w": array.array("h", [1])}}, "that MXNet can hold"),
        ({"operators": ["x"]}, "maps node names"),
        ({"operators": {"fc": None}}, "'fc', which is no Python operator"),
    ],
)
def test_a_bad_option(path, options, message):
    with pytest.raises(OptionError, match=message):
        nnffi.load(path, **options)


@pytest.mark.parametrize(
    "head", ["LinearRegressionOutput", "MAERegressionOutput", "SVMOutput", "SoftmaxOutput"]
)
def test_the_label_of_a_loss_head_is_not_an_input(head):
    nodes = [node("Reshape", "target", "label", shape=(-1,)), node(head, "data label", "y")]
    with nnffi.load(graph(nodes)) as session:
        assert [info.name for info in session.inputs] == ["data"]
        for rows in (1, 3):
            assert session.run([[0.5, 0.5]] * rows)[0].tolist() == [[0.5, 0.5]] * rows


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([[1, 2, 3]], r'cannot take "data" as float32 of shape \(1, 3\): .*operator fc'),
        (1.0, "one or more dimensions"),
        (Tensor(b"", "float32", (0, 4)), r"got float32 of shape \(0, 4\)"),
    ],
)
def test_a_shape_that_the_graph_cannot_take(path, value, message):
    with nnffi.load(path) as session:
        with pytest.raises(InputError, match=message):
            session.run(value)
        assert session.run([ROW])[0].tolist() == dense([ROW])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_a_graph_as_editors_save_it(tmp_path, encoding):
    path = write(tmp_path, "net", [node("relu", "données", "输出")])
    path.write_bytes(path.read_bytes().decode().replace("\n", "\r\n").encode(encoding))
    with nnffi.load(path) as session:
        assert session.run({"données": [-1, 2]}, outputs=["输出_output"])[0].tolist() == [0, 2]


def test_reads_the_graphs_of_older_releases(capfd):
    assert check(graph([LAYER], version=10200), params=VALUES)["saved_by"] == 10200
    assert capfd.readouterr().err == ""
    oldest = json.loads(graph([LAYER]))
    del oldest["attrs"]
    for each in oldest["nodes"]:
        each.update(param=each.pop("attrs"), backward_source_id=-1)
        each["inputs"] = [edge[:2] for edge in each["inputs"]]
    check(json.dumps(oldest).encode(), params=VALUES)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("document = {'model_type': 'bert'}", "not an MXNet graph"),
        ("document['heads'] = []", "not an MXNet graph"),
        ("document['heads'] = [[9, 0, 0]]", "an output reads output 0 of node 9"),
        ("document['heads'] = [[3, 5, 0]]", "output 5"),
        ("layer['inputs'][0] = [3, 0, 0]", "does not precede it"),
        ("layer['inputs'][0] = [0, 1, 0]", "output 1"),
        ("del layer['inputs'][1:]", "[data, weight, bias]"),
        ("layer['inputs'][0] = [0.0, 0, 0]", "not whole numbers"),
        ("layer['op'] = 'Nope'", "Nope"),
        ("layer['attrs']['num_hidden'] = 'many'", "num_hidden"),
        ("layer['attrs']['num_hidden'] = 3", "not an MXNet graph"),
        ("document['arg_nodes'] = [99]", "cannot load"),
    ],
)
def test_a_badly_edited_graph_is_an_error(path, change, message):
    code = f"""
        import json
        document = json.load(open(path))
        layer = document["nodes"][3]
        {change}
        try:
            nnffi.load(json.dumps(document).encode(), params=values).run([[1, 2, 3, 4]])
        except (nnffi.ModelError, nnffi.InputError) as error:
            print(error)
    """
    assert message in script(code, path=path, values=VALUES)


def test_every_truncation_of_the_parameters_is_an_error(path, params):
    code = """
        with open(params, "rb") as file:
            whole = file.read()
        for size in range(len(whole)):
            with open(params, "wb") as file:
                file.write(whole[:size])
            for source in (params, whole[:size]):
                try:
                    nnffi.load(path, params=source)
                except nnffi.ModelError:
                    continue
                raise AssertionError(size)
    """
    script(code, path=path, params=params)


def test_another_file_in_place_of_the_parameters(path):
    with pytest.raises(ModelError, match="not an MXNet parameter file"):
        nnffi.load(path, params=path)
