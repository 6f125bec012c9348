"""Real releases."""

import json

import pytest

from nnffi.cheader import read_header
from nnffi.drift import check
from tests.support.commands import command
from tests.support.downloads import wheel
from tests.support.headers import DEBIAN, onnxruntime_header
from tests.support.system import need


def failures(old, new):
    outcome = check(read_header(old), read_header(new))
    return {
        (change.rule, change.subject): (change.old, change.new)
        for change in outcome.changes
        if change.fails
    }


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "1.15.1",
            "1.16.3",
            {
                ("field-appended", "OrtCUDAProviderOptions"): (56, 64),
                ("field-appended", "OrtROCMProviderOptions"): (56, 64),
            },
        ),
        (
            "1.16.3",
            "1.20.1",
            {
                ("field-inserted", "OrtROCMProviderOptions"): (48, 52),
                ("field-appended", "OrtMIGraphXProviderOptions"): (12, 64),
                ("field-renamed", "OrtOpenVINOProviderOptions.enable_vpu_fast_compile"): (
                    "enable_vpu_fast_compile",
                    "enable_npu_fast_compile",
                ),
            },
        ),
        (
            "1.20.1",
            "1.24.2",
            {
                ("field-inserted", "OrtMIGraphXProviderOptions"): (8, 12),
                ("field-appended", "OrtMIGraphXProviderOptions"): (64, 88),
            },
        ),
    ],
)
def test_onnxruntime_breaks_only_its_caller_allocated_options(old, new, expected):
    assert failures(onnxruntime_header(old), onnxruntime_header(new)) == expected


def mxnet_header(version, tag):
    folder = wheel("mxnet", version, "mxnet/include/mxnet/c_api.h", tag=tag)
    return folder / "mxnet/include/mxnet/c_api.h"


def test_mxnet_releases():
    found = failures(mxnet_header("1.6.0", "any"), mxnet_header("1.9.1", "manylinux2014_x86_64"))
    changed = "MXLoadLib", "MXQuantizeSymbol", "MXOptimizeForBackend"
    removed = "MXNDArrayGetShape64", "MXSymbolInferShape64", "MXSymbolInferShapePartial64"
    assert set(found) == {
        *(("function-signature-changed", name) for name in changed),
        *(("function-removed", name) for name in removed),
    }


def test_our_own_binding_is_scoped_to_what_it_calls(tmp_path):
    whole = onnxruntime_header("1.24.2")
    text = whole.read_text()

    def status(before, after, *options):
        assert before in text
        (tmp_path / "new.h").write_text(text.replace(before, after))
        done = command(
            "drift",
            "--runtime",
            "onnxruntime",
            tmp_path / "new.h",
            "-I",
            whole.parent,
            "--format=json",
            *options,
        )
        assert json.loads(done.out)["changes"]
        return done.status

    unused = "int migraphx_fp16_enable;", "int added; int migraphx_fp16_enable;"
    assert (status(*unused), status(*unused, "--all")) == (0, 1)
    assert status("ORT_API2_STATUS(BindInput, ", "ORT_API2_STATUS(BindInput, int added, ") == 1
    assert status("ORT_API2_STATUS(CreateEnv, ", "void *added; ORT_API2_STATUS(CreateEnv, ") == 1


@pytest.mark.parametrize("library", DEBIAN)
def test_a_real_header_matches_its_own_baseline(library, tmp_path):
    path = need(*DEBIAN[library])
    (tmp_path / "baseline.h").write_text(command("cdef", path).out)
    for pair in ((tmp_path / "baseline.h", path), (path, tmp_path / "baseline.h")):
        done = command("drift", *pair, "--format=json")
        assert (done.status, json.loads(done.out)["changes"]) == (0, [])
