"""Reasons, silence, and sessions that stay usable."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import nnffi
from nnffi import InputError, ModelError, NativeError, Tensor
from tests.kits import dense
from tests.kits.mindspore import KIT
from tests.support.mindspore_models import convert, model
from tests.support.onnx_models import node, tensor, unary
from tests.support.processes import python, script

ROW = [1, 2, 3, 4]


def divider():
    ports = {"x": tensor("int32", (1,))}, {"y": tensor("int32", (1,))}
    return model([node("Div", "six x", "y")], *ports, {"six": Tensor([6], "int32")})


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("rows", [1, "batch"], ids=["fixed", "free"])
def test_an_impossible_shape_fails_every_time_and_spoils_nothing(tmp_path, rows, threads, capfd):
    with nnffi.load(
        KIT.dense(tmp_path, rows), threads=threads, shapes={"x": (None, None)}
    ) as session:
        step = session.bind(Tensor([ROW] * 2, "float32"))
        for n in range(3):
            assert step()[0].tolist() == step()[0].tolist() == dense([ROW] * 2)
            for _ in range(3):
                with pytest.raises(
                    NativeError, match=r"InferShape fail.*MatMul.*\(3, 5\)"
                ) as caught:
                    session.run([[1] * 5] * 3)
                assert caught.value.code == -1
            assert session.run([[n] * 4])[0].tolist() == dense([[n] * 4])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("threads", [1, 2])
def test_an_operators_failure_reaches_a_repeated_run_and_a_binding(threads):
    x = Tensor([3], "int32")
    with nnffi.load(divider(), threads=threads) as session:
        step = session.bind(x)
        for call in (lambda: session.run(x), step):
            for _ in range(3):
                assert call()[0].tolist() == [2]
            memoryview(x)[0] = 0
            with pytest.raises(NativeError, match="DivFusion"):
                call()
            memoryview(x)[0] = 3
            assert call()[0].tolist() == [2]


def test_threads_that_fail_at_once_each_get_their_own_reason(path):
    def fail(case):
        source, options, x, mine, theirs = case
        with nnffi.load(source, threads=1, **options) as session:
            for _ in range(50):
                with pytest.raises(NativeError, match=mine) as caught:
                    session.run(x)
                assert theirs not in caught.value.message

    cases = [
        (divider(), {}, [0], "Div", "MatMul"),
        (path, {"shapes": {"x": (1, 5)}}, [[1] * 5], "MatMul", "Div"),
    ]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fail, cases))


@pytest.mark.parametrize(
    "bad",
    [Tensor([[1] * 3] * 2, "int32"), Tensor([[1.0] * 4] * 2), Tensor([[1.0] * 2] * 3)],
    ids=["dtype", "size", "same bytes"],
)
def test_a_misfit_never_reaches_the_runtime(tmp_path, bad):
    good = [[2] * 3] * 2
    with nnffi.load(KIT.add_and_subtract(tmp_path)) as session:
        with pytest.raises(InputError, match=r'"a" takes float32 of shape \(2, 3\)'):
            session.run(bad, good)
        assert session.inputs[0].shape == (2, 3)
        assert session.run(good, good)[0].tolist() == [[4] * 3] * 2


def test_more_than_eight_dimensions_are_refused(tmp_path):
    path = KIT.relu(tmp_path, 1)
    with nnffi.load(path, shapes={"x": [None] * 8}) as session:
        assert session.run(Tensor([1.0], shape=[1] * 8))[0].shape == (1,) * 8
    with nnffi.load(path, shapes={"x": [None] * 9}) as session:  # noqa: SIM117
        with pytest.raises(InputError, match='"x" has 9 dimensions'):
            session.run(Tensor([1.0], shape=[1] * 9))


def test_an_operator_with_no_kernel_is_named_at_load(tmp_path, capfd):
    with pytest.raises(ModelError, match=r"FindBackendKernel.*Reshape"):
        nnffi.load(KIT.identity(tmp_path, "uint8", (2, 3)))
    assert capfd.readouterr() == ("", "")


def test_a_mindir_model_is_refused():
    data = convert(unary("Relu", tensor(shape=(2,)), opsets={"": 13}, ir=7), to="mindir")
    with pytest.raises(ModelError, match="buffer is invalid"):
        nnffi.load(data, runtime="mindspore")


def test_a_model_whose_runs_would_never_end_is_refused():
    ports = {"x": tensor(shape=(1,))}, {"y": tensor(shape=())}
    data = model([node("Reshape", "x shape", "y")], *ports, {"shape": Tensor(b"", "int64", (0,))})
    with pytest.raises(ModelError, match=r"Reshape.* reads an empty constant"):
        nnffi.load(data)


def test_damaged_models_load_or_raise(path):
    whole, choice = path.read_bytes(), random.Random(0)
    flips = [(choice.randrange(8, len(whole)), 1 << choice.randrange(8)) for _ in range(300)]
    code = """
        with open(path, "rb") as file:
            whole = file.read()
        refused = 0
        for at, bit in flips:
            damaged = bytearray(whole)
            damaged[at] ^= bit
            try:
                nnffi.load(damaged, threads=1).close()
            except nnffi.ModelError:
                refused += 1
        assert refused > 50
    """
    assert script(code, path=path, flips=flips) == ""


@pytest.mark.parametrize("level", [None, "1", "4"])
def test_the_reason_is_kept_and_nothing_is_printed_at_any_log_level(path, level, tmp_path_factory):
    code = """
        for threads in (1, 2, 1000):
            nnffi.load(path, threads=threads).run([[1, 2, 3, 4]])
        try:
            nnffi.load(bytes(100), runtime="mindspore")
        except nnffi.ModelError as error:
            print(error)
    """
    logs = tmp_path_factory.mktemp("logs")
    printed = script(code, path=path, env={"GLOG_v": level, "TMPDIR": logs})
    assert printed.startswith("cannot load the model in memory: The model buffer is invalid")
    assert list(logs.iterdir()) == []


def test_the_log_can_be_turned_on(path):
    code = "import nnffi, sys; nnffi.load(sys.argv[1])"
    done = python("-c", code, path, env={"GLOG_logtostderr": 1, "GLOG_v": 1})
    assert done.returncode == 0
    assert "[INFO] LITE" in done.stderr
