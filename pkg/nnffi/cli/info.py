"""nnffi info"""

from __future__ import annotations

import argparse
import json

from nnffi.cli.model_options import add_model_options, load
from nnffi.core.errors import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(arguments: argparse.Namespace) -> int:
    with load(arguments) as session:
        ports = {"inputs": session.inputs, "outputs": session.outputs}
        metadata = session.metadata
    if arguments.json:
        described = {title: [info.to_dict() for info in infos] for title, infos in ports.items()}
        print(
            json.dumps({"runtime": session.runtime, **described, "metadata": metadata}, default=str)
        )
        return 0
    lines = [f"runtime: {session.runtime}"]
    for title, infos in ports.items():
        lines.append(f"{title}:")
        for info in infos:
            scale = f", quantised as {info.quantization}" if info.quantization else ""
            lines.append(f"  {info.name}: {info}{scale}")
    if stated := {
        key: value for key, value in metadata.items() if value not in ("", None, {}, [], ())
    }:
        lines += ["metadata:", *(f"  {key}: {value}" for key, value in stated.items())]
    print("\n".join(map(printable, lines)))
    return 0
