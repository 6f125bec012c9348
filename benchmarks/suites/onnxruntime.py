import os

from benchmarks.cases import OFFICIAL, SOURCE, Case, Workload, interpreter
from benchmarks.timing import Contender, Program
from tests.kits.onnxruntime import KIT
from tests.support import real_models
from tests.support.downloads import run
from tests.support.onnx_models import tensor, unary
from tests.support.runtimes import require
from tests.support.system import need


def _session(path, threads):
    return (
        "options = onnxruntime.SessionOptions()\n"
        f"options.intra_op_num_threads = {threads or 0}\n"
        f"session = onnxruntime.InferenceSession({os.fspath(path)!r}, options, ['CPUExecutionProvider'])\n"
    )


def official(workload, kind="numpy", imports="import onnxruntime\n"):
    feed = ", ".join(f"{name!r}: {x}" for name, x in zip(workload.inputs, workload.variables))
    setup = imports + _session(workload.path, workload.threads)
    return workload.contender(
        interpreter("cpython"), kind, setup, f"y = session.run(None, {{{feed}}})"
    )


def official_load(path):
    return Contender(interpreter("cpython"), "import onnxruntime", _session(path, 1))


def _floor(folder, path, columns_in, columns_out):
    root = SOURCE.parent
    run(
        need("gcc", "gcc"),
        "-O2",
        root / "benchmarks/floor.c",
        f"-I{root}/headers/onnxruntime",
        "-o",
        folder / "floor",
        "-ldl",
    )
    return Program(
        [folder / "floor", require("onnxruntime").path, path, str(columns_in), str(columns_out)]
    )


def _against_official(workload, on_pypy="array"):
    return {OFFICIAL: official(workload), **workload.every_interface(on_pypy)}


def cases(folder):
    def one_operator():
        path = folder / "one.onnx"
        path.write_bytes(unary("Relu", tensor(shape=("batch", 16))))
        rows = _against_official(Workload(path, {"x": ("float32", (1, 16))}))
        return rows | {"C floor": _floor(folder, path, 16, 16)}

    def silero():
        inputs = {
            "input": ("float32", (1, 576)),
            "state": ("float32", (2, 1, 128)),
            "sr": ("int64", (), [16000]),
        }
        return _against_official(Workload(real_models.silero_vad(), inputs), "tensor")

    def minilm():
        names = ("input_ids", "attention_mask", "token_type_ids")
        inputs = dict.fromkeys(names, ("int64", (1, 32)))
        return _against_official(Workload(real_models.minilm(), inputs), "tensor")

    def large():
        return _against_official(
            Workload(KIT.relu(folder, 1 << 24), {"x": ("float32", (1, 1 << 24))})
        )

    yield Case(
        "one operator",
        one_operator,
        {"run, NumPy": 2, "bind": 3, "PyPy run, array": 3, "PyPy bind": 4},
    )
    for name, contenders in (
        ("silero-vad", silero),
        ("all-MiniLM-L6-v2", minilm),
        ("64 MB in and out", large),
    ):
        yield Case(name, contenders, {"run, NumPy": 1})
