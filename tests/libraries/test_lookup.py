import json
import os

import pytest

from tests.support.commands import process
from tests.support.downloads import MACHINE
from tests.support.headers import onnxruntime_header
from tests.support.processes import script
from tests.support.runtimes import require

FILE = "onnxruntime/capi/libonnxruntime.so.1"
# Without the environment's own packages, which may hold the makers' one.
WHERE = """
import sys
import nnffi.runtimes.onnxruntime, nnffi._ffi.onnxruntime
sys.path[:] = packages
try:
    print(nnffi.raw("onnxruntime").path)
except nnffi.RuntimeNotFoundError as error:
    print(error)
"""


def place(folder, content=None):
    path = folder / FILE
    path.parent.mkdir(parents=True)
    if content is None:
        path.symlink_to(require("onnxruntime").path)
    else:
        path.write_bytes(content)
    return path


def test_the_variable_then_the_package_then_the_home_then_the_system(tmp_path):
    named, package, installed, system = (
        place(tmp_path / name) for name in ("a", "b", "home/onnxruntime", "d")
    )
    env = {"NNFFI_HOME": tmp_path / "home", "LD_LIBRARY_PATH": system.parent}

    def found(**more):
        return script(WHERE, env={**env, **more}, packages=[str(tmp_path / "b")]).strip()

    assert found(NNFFI_ONNXRUNTIME_LIBRARY=named) == str(named)
    for path, expected in ((package, package), (installed, installed), (system, system.name)):
        assert found() == str(expected)
        path.unlink()
    message = found()
    assert str(tmp_path / "home") in message
    assert message.endswith("run: nnffi install onnxruntime")


@pytest.mark.parametrize(
    ("named", "reason"),
    [("/gone.so", "cannot be opened"), ("libc.so.6", "is not onnxruntime's library")],
)
def test_the_variable_is_final(named, reason):
    require("onnxruntime")
    message = script(WHERE, env={"NNFFI_ONNXRUNTIME_LIBRARY": named}, packages=[])
    assert f"{named}: {reason}" in message
    assert "correct or unset NNFFI_ONNXRUNTIME_LIBRARY" in message


def test_a_broken_package_is_passed_over(tmp_path):
    place(tmp_path, b"not a library")
    assert script(WHERE, packages=[str(tmp_path)]).startswith(os.environ["NNFFI_HOME"])


def test_a_library_that_is_too_old():
    prefix = next(
        parent for parent in onnxruntime_header("1.16.3").parents if (parent / "lib").exists()
    )
    message = script(
        WHERE,
        env={"NNFFI_ONNXRUNTIME_LIBRARY": next(prefix.glob("lib/libonnxruntime.so.*"))},
        packages=[],
    )
    assert (
        "is version 1.16.3, and the oldest that works is 1.19"
        if MACHINE == "x86_64"
        else "cannot be opened"
    ) in message


def test_doctor():
    raw = require("onnxruntime")
    report = json.loads(process("doctor", "--json", "onnxruntime").out)["onnxruntime"]
    assert (report["version"], report["missing"]) == (raw.version, [])
    assert "CPUExecutionProvider" in report["devices"]
    status, out, _ = process("doctor", "onnxruntime", env={"NNFFI_ONNXRUNTIME_LIBRARY": "/gone.so"})
    assert (status, "To fix this" in out) == (1, True)


def test_raw_is_the_whole_api():
    raw = require("onnxruntime")
    assert raw.ffi.string(raw.lib.OrtGetApiBase().GetVersionString()).decode() == raw.version
    assert len(raw.ffi.typeof("OrtApi").fields) == 415
