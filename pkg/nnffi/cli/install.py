"""nnffi install"""

from __future__ import annotations

import argparse
import os

from nnffi import OptionError, RuntimeNotFoundError
from nnffi.cli import say
from nnffi.libraries.installing import install
from nnffi.libraries.library import UnfitError
from nnffi.runtimes import catalogue


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runtimes",
        nargs="+",
        choices=catalogue.RUNTIMES,
        metavar="RUNTIME",
        help=", ".join(catalogue.RUNTIMES),
    )
    parser.add_argument("--gpu", action="store_true", help="take ONNX Runtime's GPU build")
    parser.add_argument("--force", action="store_true", help="install again even if up to date")


def main(arguments: argparse.Namespace) -> int:
    if arguments.gpu and "onnxruntime" not in arguments.runtimes:
        raise OptionError("only onnxruntime has a GPU build")
    status = 0
    for runtime in dict.fromkeys(arguments.runtimes):
        library = catalogue.library(runtime)
        variant = "gpu" if arguments.gpu and runtime == "onnxruntime" else "default"
        try:
            path = install(library, variant, force=arguments.force, say=say)
            preferred = next(library.candidates([]))
            if os.path.realpath(preferred) != os.path.realpath(path):
                say(
                    f"note: {preferred} comes first in the look-up; "
                    f"to use this install, set {library.variable}={path}"
                )
            say(f"{runtime} {library.open_path(path).version} is installed at {path}")
        except RuntimeNotFoundError as error:
            say(error)
            status = 1
        except UnfitError as error:
            say(f"{runtime} is installed, but {error}")
            status = 1
    return status
