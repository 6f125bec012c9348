"""nnffi run"""

from __future__ import annotations

import argparse
import os
import sys

from nnffi import Error, InputError, Session
from nnffi.cli import say
from nnffi.cli.model_options import add_model_options, load
from nnffi.cli.values import as_feed, feed_from_arguments, parse_json, run_json, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_LINE_BYTES = 1 << 30


def configure(parser: argparse.ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument(
        "values", nargs="*", metavar="[NAME=]VALUE", help="JSON text, or a .json or .npy file"
    )
    parser.add_argument("--output", action="append", metavar="NAME", help="print only this output")
    parser.add_argument(
        "--lines",
        action="store_true",
        help="answer each JSON line of stdin with one of stdout; any VALUEs are used for every line",
    )


def main(arguments: argparse.Namespace) -> int:
    with load(arguments) as session:
        names = arguments.output or [info.name for info in session.outputs]
        feed = feed_from_arguments(session, arguments.values)
        if arguments.lines:
            return _stream(session, feed, arguments.output, names)
        print(to_json(names, run_json(session, feed, arguments.output)))
    return 0


def _batches() -> Iterator[list[bytes]]:
    """The lines that have arrived. Answering them together saves a write for each."""
    pending = bytearray()
    while block := os.read(0, 1 << 16):
        whole, newline, rest = block.rpartition(b"\n")
        if newline:
            yield (bytes(pending) + whole).split(b"\n")
            pending.clear()
        pending += rest
        if len(pending) > MAX_LINE_BYTES:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_BYTES >> 20} MB")
    yield [bytes(pending)]


def _stream(
    session: Session, fixed: dict[str, object], outputs: list[str] | None, names: list[str]
) -> int:
    """Stops at a bad line, so that answer n always belongs to row n."""
    inputs = [info for info in session.inputs if info.name not in fixed]
    write = sys.stdout.write
    number = 0
    for lines in _batches():
        for line in lines:
            number += 1
            try:
                text = line.decode().lstrip("\ufeff")
                if text and not text.isspace():
                    feed = as_feed(inputs, parse_json(text, "it"))
                    write(
                        to_json(names, run_json(session, fixed | feed if fixed else feed, outputs))
                        + "\n"
                    )
            except (Error, UnicodeDecodeError) as error:
                sys.stdout.flush()
                say(f"line {number}: {error}")
                return 1
        sys.stdout.flush()
    return 0
