"""Models that the official MXNet package saves, with its own answers."""

import json
import sys
from pathlib import Path

from nnffi import Tensor
from nnffi.libraries.manifests import pinned_wheel
from tests.support.downloads import cached, conda, peer, run, short_hash

EXPORTER = Path(__file__).with_name("mxnet_exporter.py")


def official_python():
    """The official package needs a NumPy from before 1.24, which needs Python 3.11 or older."""
    wheel = pinned_wheel("mxnet")
    suits = sys.implementation.name == "cpython" and sys.version_info < (3, 12)
    python = None if suits else conda("python=3.11") / "bin" / "python"
    return peer(f"mxnet=={wheel.version}", "numpy==1.23.5", python=python)


def exported(name):
    """The path of a symbol file. `name` is a function of the exporter."""
    version = short_hash(EXPORTER.read_bytes())
    folder = cached(f"mxnet-models-{version}", lambda new: run(official_python(), EXPORTER, new))
    return folder / f"{name}-symbol.json"


def answers(name):
    """For each of several runs, a dict of inputs, a list of outputs and a dict of gradients."""

    def tensor(saved):
        if "values" not in saved:
            return saved
        return Tensor(saved["values"], saved["dtype"], saved["shape"])

    text = exported(name).with_name(f"{name}.answers").read_text()
    return json.loads(text, object_hook=tensor)
