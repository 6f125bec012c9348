"""`nnffi install`, with pip pointed at a folder that holds the real wheel."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from nnffi.libraries import wheels
from nnffi.libraries.manifests import pinned_wheel
from tests.support.commands import process
from tests.support.downloads import cached
from tests.support.processes import environment

INSTALL = [sys.executable, "-m", "nnffi", "install", "onnxruntime"]


@pytest.fixture
def env(tmp_path):
    pin = pinned_wheel("onnxruntime")
    index = cached(f"wheel-{pin.sha256[:8]}", lambda folder: wheels.download(pin, folder))
    return {"NNFFI_HOME": tmp_path / "a home", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": index}


def installed(env):
    return list(Path(env["NNFFI_HOME"], "onnxruntime").glob("onnxruntime/capi/libonnxruntime.so.*"))


def stored(env):
    return list(Path(env["NNFFI_HOME"], ".store", "onnxruntime").iterdir())


def test_installs_native_files_only_and_once(env):
    status, out, err = process("install", "onnxruntime", env=env)
    assert (status, out) == (0, "")
    assert "downloading onnxruntime" in err
    assert installed(env)
    assert not list(Path(env["NNFFI_HOME"]).rglob("*.py"))
    assert stored(env)[0].stat().st_mode & 0o055 == Path(env["NNFFI_HOME"]).stat().st_mode & 0o055
    assert json.loads((stored(env)[0] / "installed.json").read_text())["format"] == 1
    assert (
        "up to date" in process("install", "onnxruntime", env={**env, "PIP_FIND_LINKS": None}).err
    )


def test_concurrent_installs(env):
    children = [
        subprocess.Popen([*INSTALL, "--force"], env=environment(**env), stderr=subprocess.DEVNULL)
        for _ in range(2)
    ]
    assert [child.wait() for child in children] == [0, 0]
    assert (len(installed(env)), len(stored(env))) == (1, 1)


def test_a_wheel_with_another_hash_is_refused(env, tmp_path):
    (real,) = env["PIP_FIND_LINKS"].glob("*.whl")
    data = bytearray(real.read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / real.name).write_bytes(data)
    status, _, err = process("install", "onnxruntime", env={**env, "PIP_FIND_LINKS": tmp_path})
    assert (status, "sha256" in err, stored(env)) == (1, True, [])


def test_a_failed_download_says_why(env, tmp_path):
    status, _, err = process("install", "onnxruntime", env={**env, "PIP_FIND_LINKS": tmp_path})
    assert (status, "No matching distribution" in err, "Traceback" in err) == (1, True, False)


@pytest.mark.parametrize("limit", [1 << 20, 30 << 20], ids=["downloading", "unpacking"])
def test_a_full_disk_keeps_the_earlier_install(env, limit):
    """A limit on file size stands in for the disk."""
    assert process("install", "onnxruntime", env=env).status == 0
    before = stored(env)
    limit = min(limit, installed(env)[0].stat().st_size - 1)
    status, _, err = process(
        "install",
        "onnxruntime",
        "--force",
        env=env,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (status, "File too large" in err) == (1, True)
    assert (stored(env), len(installed(env))) == (before, 1)


@pytest.mark.parametrize("signal_", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("step", ["downloading", "unpacking"])
def test_an_interrupted_install_leaves_nothing_half_made(env, signal_, step):
    with subprocess.Popen(
        INSTALL, env=environment(**env), stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as child:
        assert any(step in line for line in child.stderr)
        time.sleep(0.005)
        os.killpg(child.pid, signal_)
        assert "Traceback" not in child.stderr.read()
    assert all(path.stat().st_size > 20 << 20 for path in installed(env))
    assert process("install", "onnxruntime", env=env).status == 0
    assert (len(installed(env)), len(stored(env))) == (1, 1)
