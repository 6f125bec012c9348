"""Libraries older than our header."""

import pytest

from tests.support.downloads import MACHINE, wheel
from tests.support.processes import ROOT, python, script


def library(version):
    folder = wheel(
        "onnxruntime", version, "onnxruntime/capi/libonnxruntime*", tag=f"manylinux_2_28_{MACHINE}"
    )
    return {"NNFFI_ONNXRUNTIME_LIBRARY": next(folder.rglob("libonnxruntime.so.*"))}


def test_the_oldest_library_passes_the_contract():
    selection = "onnxruntime and not large_results and not any_order and not pool"
    done = python(
        "-m",
        "pytest",
        "-qx",
        "-p",
        "no:cacheprovider",
        "tests/contract",
        "-k",
        selection,
        env=library("1.19.0"),
        cwd=ROOT,
        timeout=500,
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("version", ["1.19.0", "1.22.0"])
def test_a_newer_function_raises_and_names_both_versions(version):
    code = """
        from nnffi.runtimes.onnxruntime.api import api
        from tests.support.onnx_models import tensor, unary
        print(nnffi.load(unary("Identity", tensor("string"))).run(["a"])[0].tolist())
        try:
            api.GetTensorSizeInBytes
        except nnffi.RuntimeNotFoundError as error:
            print(error)
    """
    first, second = script(code, env=library(version)).splitlines()
    assert first == "['a']"
    assert "needs ONNX Runtime 1.23" in second
    assert f"is {version}" in second
