"""What reaches the plugin. It is a stand-in, since no package has Arm's binary."""

import copy
import shutil
from pathlib import Path

import pytest

import nnffi
from nnffi import InvalidHandleError, OptionError, RuntimeNotFoundError
from nnffi.runtimes import litert
from nnffi.runtimes.armnn import Delegate
from tests.support.processes import script
from tests.support.stand_ins import plugin


@pytest.fixture
def received(tmp_path):
    def send(options, cls=Delegate):
        journal = tmp_path / "journal"
        journal.unlink(missing_ok=True)
        cls({**options, "journal": journal}, library=plugin()).close()
        *lines, created, destroyed = journal.read_text().splitlines()
        assert (created, destroyed) == ("created", "destroyed")
        return lines

    return send


def test_python_values_arrive_as_text_with_backends_first(received, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {
        "enable_fast_math": True,
        "number-of-threads": 4.0,
        "gpu-tuning-file": Path("tuned.bin"),
        "logging-severity": "WARNING",
        "backends": ["GpuAcc", "CpuAcc"],
        "added-in-a-later-release": 0.5,
    }
    assert received(options) == [
        "backends=GpuAcc,CpuAcc",
        "enable-fast-math=1",
        "number-of-threads=4",
        f"gpu-tuning-file={tmp_path}/tuned.bin",
        "logging-severity=warning",
        "added-in-a-later-release=0.5",
    ]


@pytest.mark.parametrize("key", ["gpu-enable-profiling", "enable-internal-profiling", "debug-data"])
def test_false_never_means_true(received, key):
    for text, values in (("0", [False, 0, "false", "False", "0"]), ("1", [True, 1, "true"])):
        for value in values:
            assert received({key: value}) == [f"{key}={text}"]


def test_numpy_values_arrive_as_pythons_do(received, np):
    options = {
        "backends": np.array(["CpuAcc"]),
        "debug-data": np.False_,
        "number-of-threads": np.int8(2),
    }
    assert received(options) == ["backends=CpuAcc", "debug-data=0", "number-of-threads=2"]


def test_spaces_in_a_list_of_backends_are_dropped(received):
    assert received({"backends": "CpuAcc, CpuRef"}) == ["backends=CpuAcc,CpuRef"]


def test_any_other_plugin_gets_its_options_as_they_are(received):
    options = {"a_b": [1, True], "backends": "x, y"}
    assert received(options, litert.Delegate) == ["a_b=1,1", "backends=x, y"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"no-such-option": 1}, "made no delegate: the plugin has no option no-such-option"),
        ({"no-reason": 1}, "made no delegate: it gave no reason"),
        ({"enable-fast-math": True}, "is for CpuAcc or GpuAcc, but backends is CpuRef"),
        ({"backends": "GpuAcc", "number-of-threads": 2}, "is for CpuAcc, but backends is GpuAcc"),
        ({"backends": "CpuAcc", "number-of-threads": "four"}, "from 0 to 64, got 'four'"),
        ({"backends": "CpuAcc", "number-of-threads": 1.5}, "from 0 to 64"),
        ({"backends": "GpuAcc", "gpu-tuning-level": 4}, "from 0 to 3"),
        ({"gpu-enable-profiling": "no"}, "takes True or False"),
        ({"logging-severity": "loud"}, "is one of trace"),
        ({"backends": []}, "one or more names"),
        ({"backends": ["a,b"]}, "cannot hold a comma"),
        ({"debug-data": None}, "got None"),
        ({"serialize-to-dot": "a\0b"}, "takes text"),
        ({"debug-data": 1, "debug_data": 0}, "given twice"),
        ({3: 1}, "name is text"),
        (["backends"], "takes a mapping"),
    ],
)
def test_a_refused_option_raises_and_leaves_no_handle(options, message):
    before = set(nnffi.live_handles())
    with pytest.raises(OptionError, match=message):
        Delegate(options, library=plugin())
    assert set(nnffi.live_handles()) <= before


def test_it_is_a_handle_that_can_be_copied():
    with Delegate({"debug_data": True}, library=plugin()) as delegate:
        assert nnffi.from_handle(delegate.handle) is delegate
        twin = copy.copy(delegate)
    assert (type(twin), twin.options, twin.closed) == (Delegate, {"debug-data": "1"}, False)
    assert not nnffi.verify_handle(delegate.handle)
    with pytest.raises(InvalidHandleError):
        copy.copy(delegate)


def test_where_the_library_is_looked_for(tmp_path, monkeypatch):
    shutil.copy(plugin(), tmp_path / "libarmnnDelegate.so")
    code = "from nnffi.runtimes.armnn import Delegate; print(Delegate().library)"
    assert script(code, env={"LD_LIBRARY_PATH": tmp_path}) == "libarmnnDelegate.so\n"
    monkeypatch.setenv("NNFFI_ARMNN_DELEGATE_LIBRARY", str(tmp_path / "gone.so"))
    with pytest.raises(RuntimeNotFoundError, match=r"gone\.so"):
        Delegate()
    monkeypatch.chdir(tmp_path)
    assert Delegate(library="libarmnnDelegate.so").library == f"{tmp_path}/libarmnnDelegate.so"
