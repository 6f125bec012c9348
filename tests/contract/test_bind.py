import array

import pytest

import nnffi
from nnffi import InputError, InvalidHandleError, Tensor
from tests.kits import dense
from tests.support.leaks import collect


def floats(values):
    return array.array("f", values)


def test_reads_the_buffer_at_each_call(session):
    x = floats([1, 2, 3, 4])
    with session.bind({"x": x}) as step:
        step()
        y = step.outputs[0]
        for n in range(5):
            x[0] = n
            assert step()[0] is y
            assert y.tolist() == dense([[n, 2, 3, 4]])


@pytest.mark.parametrize("offset", [0, 1, 4, 16])
def test_writes_into_the_callers_memory_at_any_address(session, offset):
    x, y = (memoryview(bytearray(offset + size))[offset:].cast("f") for size in (16, 12))
    with session.bind(x, outputs={session.outputs[0].name: y}) as step:
        for n in range(4):
            x[1] = n
            step()
            assert [y.tolist()] == dense([[0, n, 0, 0]])


def test_an_output_may_share_an_inputs_memory(kit, tmp_path):
    a, b = floats([10] * 6), floats([1] * 6)
    with kit.load(kit.add_and_subtract(tmp_path)) as session:
        step = session.bind(Tensor(a, shape=(2, 3)), Tensor(b, shape=(2, 3)), outputs=[a, None])
        for n in range(4):
            step()
            assert a.tolist() == [11 + n] * 6
            assert step.outputs[1].tolist() == [[9 + n] * 3] * 2


def test_picks_outputs_by_name(kit, tmp_path):
    with kit.load(kit.add_and_subtract(tmp_path)) as session:
        step = session.bind(
            Tensor([[5.0] * 3] * 2), Tensor([[2.0] * 3] * 2), outputs=[session.outputs[1].name]
        )
        for _ in range(3):
            assert [output.tolist() for output in step()] == [[[3.0] * 3] * 2]


def test_bindings_and_runs_take_turns_on_one_session(kit, session):
    rows = [[[1, 2, 3, 4]], [[4, 3, 2, 1]] * (3 if kit.resizable else 1)]
    steps = [session.bind(Tensor(each, "float32")) for each in rows]
    for n in range(5):
        for step, each in zip(steps, rows):
            assert step()[0].tolist() == step()[0].tolist() == dense(each)
            assert session.run([[n, 0, 0, 0]])[0].tolist() == dense([[n, 0, 0, 0]])
        assert [step.outputs[0].tolist() for step in steps] == [dense(each) for each in rows]


def test_keeps_temporaries_and_the_session_alive(kit, dense_path):
    step = kit.load(dense_path).bind(floats([1, 2, 3, 4]))
    for _ in range(3):
        collect()
        litter = [floats([9] * 4) for _ in range(1000)]
        assert step()[0].tolist() == dense([[1, 2, 3, 4]])
        del litter


def test_numpy_sessions_give_arrays(kit, dense_path, np):
    x = np.ones((1, 4), "f")
    with kit.load(dense_path, numpy=True) as session:
        step = session.bind(x)
        for n in range(3):
            x[0, 0] = n
            step()
            assert type(step.outputs[0]) is np.ndarray
            assert step.outputs[0].tolist() == dense(x.tolist())
        for stale in (np.ones((1, 8), "f")[:, ::2], np.ones((1, 4), ">f4")):
            with pytest.raises(InputError, match="stale"):
                session.bind(stale)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[1.0, 2.0, 3.0, 4.0]], None, "stale"),
        (memoryview(floats(range(8)))[::2], None, "stale"),
        (array.array("d", range(4)), None, "got float64"),
        (floats(range(4)), Tensor(bytes(12), "float32"), "read-only"),
        (floats(range(4)), memoryview(floats(range(6)))[::2], "stale"),
        (floats(range(4)), array.array("i", range(3)), "got int32"),
        (floats(range(4)), floats(range(2)), r"memory given for it has shape \(2,\)"),
    ],
)
def test_refuses_memory_that_cannot_be_used_in_place(session, x, y, message):
    with pytest.raises(InputError, match=message):
        session.bind(x, outputs=[y])()


def test_a_refused_binding_leaves_no_handle(session):
    before = set(nnffi.live_handles())
    with pytest.raises(InputError):
        session.bind([1.0])
    assert set(nnffi.live_handles()) <= before


def test_closing_either_side_ends_the_binding(session):
    first, second = session.bind(floats([1, 2, 3, 4])), session.bind(floats([1, 2, 3, 4]))
    for step, closed in ((first, first), (second, session)):
        step()
        (y,) = step()
        closed.close()
        assert step.closed
        with pytest.raises(InvalidHandleError):
            step()
        assert y.tolist() == dense([[1, 2, 3, 4]])


@pytest.mark.parametrize("side", ["input", "output"])
@pytest.mark.parametrize(
    ("memory", "change"),
    [
        ("bytearray(size)", "raw.extend(bytes(1 << 20))"),
        ("bytearray(size)", "raw.clear()"),
        ("bytearray(size)", "raw.extend(bytes(1 << 20)); del raw[size:]"),
        ("array.array('B', bytes(size))", "raw.extend(bytes(1 << 20))"),
        ("mmap.mmap(-1, size)", "raw.close()"),
    ],
)
def test_a_buffer_changed_after_binding_gives_an_exception_or_right_data(
    in_process, side, memory, change
):
    in_process(f"""
        import mmap
        size = 16 if {side == "input"} else 12
        raw = {memory}
        mine = nnffi.Tensor(raw, "float32")
        x, y = (mine, array.array("f", bytes(12))) if size == 16 else (array.array("f", bytes(16)), mine)
        step = load().bind(x, outputs=[y])
        step(); step()
        try:
            {change}
            litter = [bytearray(b"\\x7f" * size) for _ in range(1000)]
            memoryview(x)[0] = 2
            step()
        except (BufferError, nnffi.InputError):
            pass
        else:
            assert [y.tolist()] == dense([[2, 0, 0, 0]])
    """)
