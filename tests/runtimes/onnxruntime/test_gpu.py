"""The real GPU build. Only inference needs a GPU; the rest runs on NVIDIA's stub driver."""

import os
import textwrap

import pytest

from nnffi.libraries.manifests import NotPublishedError
from tests.support.commands import process
from tests.support.downloads import CACHE, MACHINE, cached, conda
from tests.support.processes import script

pytestmark = pytest.mark.gpu_build
HAS_GPU = os.path.exists("/dev/nvidia0")
PRELUDE = """
import logging, pickle, warnings, pytest
from nnffi.runtimes.onnxruntime import *
from tests.support.onnx_models import tensor, unary
model = unary("Neg", tensor(shape=(2,)))
"""


def _stub_driver(folder):
    if MACHINE != "x86_64":
        raise NotPublishedError("the stub driver is used on x86-64 only")
    (folder / "libcuda.so.1").symlink_to(
        next(conda("cuda-driver-dev_linux-64 ==13.2.75", alone=True).rglob("libcuda.so"))
    )


@pytest.fixture(scope="module")
def gpu_env():
    """NVIDIA's own libraries are not on the loader's path: nnffi must find them among pip's packages."""
    env = {"NNFFI_HOME": CACHE / "home-gpu"}
    assert process("install", "onnxruntime", "--gpu", env=env, timeout=900).status == 0
    return env if HAS_GPU else {**env, "LD_LIBRARY_PATH": cached("stub-driver", _stub_driver)}


@pytest.fixture
def on_gpu_build(gpu_env):
    return lambda code, **env: script(PRELUDE + textwrap.dedent(code), env={**gpu_env, **env})


def test_doctor_lists_the_providers(gpu_env):
    assert "CUDAExecutionProvider" in process("doctor", "onnxruntime", env=gpu_env).out


def test_options_take_python_values_and_are_read_back(on_gpu_build):
    on_gpu_build("""
        with CUDAProviderOptions({"gpu_mem_limit": 12345, "use_tf32": False}) as options:
            options.add("arena_extend_strategy", "kSameAsRequested")
            options.add("prefer_nhwc", True)
            options.add("gpu_mem_limit", 2e9)
            held = options.to_dict()
            wanted = {"gpu_mem_limit": "2000000000", "use_tf32": "0", "prefer_nhwc": "1"}
            assert wanted.items() <= held.items()
            assert (held["arena_extend_strategy"], held["device_id"]) == ("kSameAsRequested", "0")
            assert pickle.loads(pickle.dumps(options)).to_dict() == held
    """)


def test_a_refused_key_leaves_the_rest_intact(on_gpu_build):
    on_gpu_build("""
        options = CUDAProviderOptions({"gpu_mem_limit": 12345})
        before = options.to_dict()
        for key, value in [("nonsense", 1), ("gpu_mem_limit", "many"), ("device_id", 99), ("use_tf32", None)]:
            with pytest.raises(nnffi.OptionError, match=key):
                options.add(key, value)
            assert options.to_dict() == before
        with pytest.raises(nnffi.OptionError):
            CUDAProviderOptions({"nonsense": 1})
        with pytest.raises(nnffi.OptionError):
            nnffi.load(model, providers=[("cuda", {"nonsense": 1}), "cpu"])
        assert nnffi.live_handles() == [options.handle]
    """)


def test_closed_options_are_refused(on_gpu_build):
    on_gpu_build("""
        options = CUDAProviderOptions()
        options.close()
        options.close()
        load = lambda: nnffi.load(model, providers=[options])
        for call in (options.to_dict, lambda: options.add("use_tf32", 0), load):
            with pytest.raises(nnffi.InvalidHandleError):
                call()
    """)


def test_a_missing_library_is_named_in_the_loaders_words(on_gpu_build):
    on_gpu_build("""
        with pytest.raises(nnffi.RuntimeNotFoundError, match=r"lib\\w+\\.so.*cannot open shared object file"):
            nnffi.load(model, providers=["TensorrtExecutionProvider"])
    """)


@pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")
def test_with_no_gpu_cuda_alone_is_an_error_and_with_the_cpu_a_warning(on_gpu_build):
    on_gpu_build("""
        for cuda in ("CUDAExecutionProvider", ("cuda", {"use_tf32": False}), CUDAProviderOptions()):
            with pytest.raises(nnffi.RuntimeNotFoundError, match="CUDA"):
                nnffi.load(model, providers=[cuda])
            with pytest.warns(RuntimeWarning, match="running without CUDA"):
                session = nnffi.load(model, providers=[cuda, "cpu"])
            assert list(session_providers(session)) == ["CPUExecutionProvider"]
            assert session.run([1, 2])[0].tolist() == [-1, -2]
    """)


@pytest.mark.skipif(not HAS_GPU, reason="inference on CUDA needs a GPU")
def test_inference_on_a_gpu(on_gpu_build):
    on_gpu_build("""
        import array
        with CUDAProviderOptions({"device_id": 0}) as options:
            session = nnffi.load(model, providers=[options])
        assert next(iter(session_providers(session))) == "CUDAExecutionProvider"
        x = array.array("f", [1, 2])
        step = session.bind(x)
        for n in range(5):
            x[0] = n
            assert session.run(x)[0].tolist() == step()[0].tolist() == [-n, -2]
    """)
