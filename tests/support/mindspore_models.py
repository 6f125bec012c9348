"""Make `.ms` models with the converter inside MindSpore Lite's wheel."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from nnffi.libraries.installing import install
from nnffi.runtimes.mindspore.library import LIBRARY, link_flags
from tests.support import onnx_models, runtimes  # noqa: F401 (runtimes sets NNFFI_HOME)
from tests.support.downloads import cached, clean_environment, conda, peer, run, short_hash
from tests.support.system import need

_SOURCE = Path(__file__).with_name("mindspore_converter.cpp")
_FORMATS = {"onnx": 2, "tflite": 4}
_TYPES = {"mindir": 0, "ms": 4}
_LAYOUTS = {None: -1, "NCHW": 0, "NHWC": 1}


@cache
def package():
    """The installed `mindspore_lite` folder."""
    return Path(install(LIBRARY)).parent.parent


def _converter():
    def fill(folder):
        flags = *link_flags(package()), f"-Wl,-rpath-link,{package() / 'lib'}"
        run(need("g++", "g++"), "-std=c++17", _SOURCE, "-o", folder / "converter", *flags)

    return cached(f"mindspore-converter-{short_hash(_SOURCE.read_text())}", fill) / "converter"


def convert(data, format_="onnx", layout=None, to="ms"):
    """The bytes of a `.ms` model. Without a `layout`, four-dimensional inputs become NHWC."""

    def fill(folder):
        source = folder / f"model.{format_}"
        source.write_bytes(data)
        env = {**clean_environment(), "LD_LIBRARY_PATH": str(package() / "lib")}
        kinds = _FORMATS[format_], _LAYOUTS[layout]
        run(_converter(), *kinds, source, folder / "model", _TYPES[to], env=env)
        source.unlink()

    return (
        cached(f"{to}-{short_hash(sha256(data).digest(), layout)}", fill) / f"model.{to}"
    ).read_bytes()


def official_python():
    """An interpreter with the official binding, which needs Python 3.7."""
    python = conda("python=3.7") / "bin" / "python"
    return peer("mindspore-lite==2.0.0", "numpy==1.21.6", python=python)


def model(nodes, inputs, outputs, constants=None, layout=None):
    """As `onnx_models.model`, in the newest versions that the converter reads."""
    data = onnx_models.model(nodes, inputs, outputs, constants, opsets={"": 13}, ir=7)
    return convert(data, layout=layout)
