import pickle

import pytest

import nnffi
from nnffi import InvalidHandleError, ModelError, OptionError, RuntimeNotFoundError
from nnffi.runtimes.mindspore import Context
from tests.kits import dense
from tests.support.processes import script

ROW = [1, 2, 3, 4]
THREADS = """
import os, time
from nnffi.runtimes.mindspore import Context
def workers():
    '''The cores that each thread but this one may use.'''
    time.sleep(0.1)
    found = []
    for task in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
        with open(f"/proc/self/task/{task}/status") as file:
            found += [line.split()[1] for line in file if line.startswith("Cpus_allowed_list")]
    return found
"""


@pytest.mark.parametrize(
    ("option", "number", "name"),
    [
        ("device", 0, "cpu"),
        ("device", 1, "gpu"),
        ("device", 2, "npu"),
        ("bind_mode", 0, "none"),
        ("bind_mode", 1, "higher"),
        ("bind_mode", -1, "mid"),
    ],
)
def test_takes_a_name_or_the_java_bindings_number(option, number, name):
    for value in (number, name):
        with Context(**{option: value}) as context:
            assert getattr(context, option) == name


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(
            ("device", value)
            for value in (3, -1, "CPU", "tpu", "0", True, 1.0, None, ["gpu", "cpu"])
        ),
        *(("bind_mode", value) for value in (2, -2, "low", False, 0.0, None)),
        *(("threads", value) for value in (0, -1, 1 << 31, "2", True, 1.0)),
    ],
)
def test_any_other_value_is_a_value_error_and_leaves_no_handle(option, value):
    before = set(nnffi.live_handles())
    with pytest.raises(ValueError, match=option) as caught:
        Context(**{option: value})
    assert repr(value) in str(caught.value)
    assert set(nnffi.live_handles()) <= before


def test_serves_several_sessions_that_outlive_it(path):
    with Context(threads=2, bind_mode="higher") as context:
        sessions = [nnffi.load(path, context=given) for given in (context, context.handle, context)]
        sessions.pop().close()
    sessions.append(pickle.loads(pickle.dumps(sessions[0])))
    for session in sessions:
        with session:
            assert session.run([ROW])[0].tolist() == dense([ROW])


def test_still_serves_after_a_failed_build(path):
    with Context() as context:
        with pytest.raises(ModelError):
            nnffi.load(path.read_bytes()[:100], context=context)
        with nnffi.load(path, context=context) as session:
            assert session.run([ROW])[0].tolist() == dense([ROW])


def test_pickles():
    with Context(1, 3, -1) as context, pickle.loads(pickle.dumps(context)) as twin:
        assert (twin.device, twin.threads, twin.bind_mode) == ("gpu", 3, "mid")


def test_a_closed_context_or_anything_else_is_refused(path):
    closed = Context()
    closed.close()
    with nnffi.load(path) as session:
        for given in (closed, closed.handle, session.handle, "cpu"):
            with pytest.raises(InvalidHandleError):
                nnffi.load(path, context=given)
    with pytest.raises(InvalidHandleError):
        _ = closed.device


def test_two_numbers_of_threads_must_agree(path):
    with Context(threads=2) as context:
        nnffi.load(path, threads=2, context=context).close()
        with pytest.raises(OptionError, match="threads is 1, but the context has 2"):
            nnffi.load(path, threads=1, context=context)


@pytest.mark.parametrize(
    ("device", "reason"), [("gpu", "only support in CPU"), ("npu", "NPU is not supported")]
)
def test_a_device_that_is_not_there_is_an_error(path, device, reason, capfd):
    with Context(device) as context:
        with pytest.raises(RuntimeNotFoundError, match=f"on the {device}: .*{reason}"):
            nnffi.load(path, context=context)
        with pytest.raises(ModelError, match="buffer is invalid"):
            nnffi.load(path.read_bytes()[:100], context=context)
    assert capfd.readouterr() == ("", "")


def test_threads_are_started_up_to_the_cores_and_end_with_the_session(path):
    code = """
for threads in (1, 2, 1000):
    with nnffi.load(path, context=Context(threads=threads)) as session:
        assert session.run([[0] * 4])[0].tolist() == [[0.25, -1, 2]]
        assert len(workers()) == min(threads, os.cpu_count())
    assert workers() == []
"""
    script(THREADS + code, path=path)


@pytest.mark.parametrize("mode", ["higher", "mid"])
def test_a_bind_mode_ties_each_worker_to_one_core(path, mode):
    code = """
with nnffi.load(path, context=Context(threads=2, bind_mode=mode)) as session:
    session.run([[0] * 4])
    assert any(cores.isdigit() for cores in workers())
"""
    script(THREADS + code, path=path, mode=mode)
