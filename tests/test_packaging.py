"""The wheel, the sdist and a git URL each install and run outside the checkout."""

import json
import os
import re
import shutil
import sys
import zipfile

import pytest

from tests.support.downloads import clean_environment, conda, run
from tests.support.processes import ROOT
from tests.support.runtimes import require
from tests.support.system import need

pytestmark = pytest.mark.packaging
PYTHONS = {
    "oldest": lambda: conda("python 3.9.* *cpython") / "bin/python",
    "newest": lambda: conda("python 3.14.* *cp314") / "bin/python",
    "pypy": lambda: need("pypy3", "pypy3 pypy3-venv"),
}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree's files, in a repository of their own."""
    folder, git = tmp_path_factory.mktemp("clone"), need("git", "git")
    for name in run(
        git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).split("\0")[:-1]:
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for arguments in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m."],
    ):
        run(git, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def sources(clone, tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", out, clone)
    return {
        "wheel": next(out.glob("*.whl")),
        "sdist": next(out.glob("*.tar.gz")),
        "git": f"git+{clone.as_uri()}",
    }


def test_one_pure_wheel_holds_everything(sources):
    assert sources["wheel"].name.endswith("-py3-none-any.whl")
    names = zipfile.ZipFile(sources["wheel"]).namelist()
    assert {
        "nnffi/py.typed",
        "nnffi/_ffi/onnxruntime.py",
        "nnffi/headers/armnn/manifest.json",
    } <= set(names)
    assert [sum(name.endswith(end) for name in names) for end in (".cpp", "/LICENSE", ".so")] == [
        2,
        1,
        0,
    ]


@pytest.mark.parametrize(
    ("python", "source"),
    [*((python, source) for python in PYTHONS for source in ("wheel", "sdist")), ("newest", "git")],
)
def test_installs_and_runs(sources, python, source, tmp_path):
    require("onnxruntime")
    run(PYTHONS[python](), "-m", "venv", tmp_path / "env")
    bin_ = tmp_path / "env/bin"
    run(bin_ / "pip", "install", sources[source], cwd=tmp_path)
    out = run(
        bin_ / "nnffi", "run", ROOT / "examples/iris.onnx", "[[5.1, 3.5, 1.4, 0.2]]", cwd=tmp_path
    )
    assert json.loads(out)["species"] == [0]
    run(
        bin_ / "nnffi",
        "drift",
        "--runtime",
        "onnxruntime",
        ROOT / "headers/onnxruntime/onnxruntime.h",
        cwd=tmp_path,
    )
    if source == "wheel" and python != "pypy":
        # The buffer protocol and the generated hot paths differ between CPython versions.
        run(
            bin_ / "pip",
            "install",
            "pytest",
            "pytest-timeout",
            "hypothesis",
            "flatbuffers",
            "numpy",
            "ml_dtypes",
        )
        selection = "core or (onnxruntime and not large_results)"
        run(
            bin_ / "python",
            "-m",
            "pytest",
            "-x",
            "tests/core",
            "tests/contract",
            "-k",
            selection,
            cwd=ROOT,
        )


def test_the_readmes_command_on_pypy_with_no_compiler(clone, tmp_path):
    line = re.search(
        r"^python3 -m venv .*nnffi run .*$", (ROOT / "README.md").read_text(), re.MULTILINE
    )[0]
    (tmp_path / "python3").symlink_to(PYTHONS["pypy"]())
    env = {**clean_environment(), "PATH": str(tmp_path), "NNFFI_HOME": os.fspath(tmp_path / "home")}
    out = run(need("bash", "bash"), "-c", line, cwd=clone, env=env)
    assert json.loads(out.splitlines()[-1])["species"] == [0]
