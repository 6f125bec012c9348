"""nnffi drift"""

from __future__ import annotations

import argparse
import os

from nnffi.cheader import read_header
from nnffi.cli.header_options import add_header_options, guarded
from nnffi.cli.own_binding import own_header, own_usage
from nnffi.drift import check
from nnffi.drift.accepted import DEFAULT_CONFIG, read_config
from nnffi.drift.changes import DriftError
from nnffi.drift.reports import FORMATS
from nnffi.drift.sources import read_usage
from nnffi.libraries.manifests import manifest
from nnffi.runtimes.catalogue import RUNTIMES


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s OLD NEW [options]\n       %(prog)s --runtime NAME NEW [options]"
    parser.epilog = "Exit status: 0 compatible, 1 breaking, 2 could not check."
    parser.add_argument(
        "headers",
        nargs="+",
        metavar="OLD NEW",
        help="each a header, a folder, or a baseline from nnffi cdef",
    )
    add_header_options(parser)
    for side in ("old", "new"):
        parser.add_argument(
            f"--{side}-include",
            action="append",
            default=[],
            metavar="FOLDER",
            help=f"-I for {side.upper()} alone",
        )
    parser.add_argument("--runtime", choices=RUNTIMES, help="take nnffi's own declarations as OLD")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument(
        "--used-by",
        nargs="+",
        action="extend",
        metavar="PATH",
        help="fail only on changes that reach these Python or C sources",
    )
    scope.add_argument(
        "--all", action="store_true", help="with --runtime, count what nnffi does not call"
    )
    parser.add_argument(
        "--config",
        metavar="FILE",
        help=f"accepted changes; by default {DEFAULT_CONFIG}, if it exists",
    )
    parser.add_argument("--format", choices=FORMATS, default="text")
    parser.add_argument("-v", "--verbose", action="store_true", help="list additions too")


def main(arguments: argparse.Namespace) -> int:
    return guarded(lambda: _check(arguments))


def _check(arguments: argparse.Namespace) -> int:
    runtime, paths, define = arguments.runtime, arguments.headers, arguments.define
    if len(paths) != (1 if runtime else 2):
        raise DriftError("give OLD and NEW, or --runtime NAME and NEW")
    config = arguments.config or (os.path.exists(DEFAULT_CONFIG) and DEFAULT_CONFIG)
    accepted = read_config(config) if config else []
    usage = read_usage(arguments.used_by, except_in=paths) if arguments.used_by else None
    if runtime:
        old = own_header(runtime)
        usage = usage or (None if arguments.all else own_usage(runtime))
        define = [*manifest(runtime).get("header", {}).get("define", ()), *define]
    else:
        old = read_header(
            paths[0], include=arguments.old_include + arguments.include, define=define
        )
    new = read_header(paths[-1], include=arguments.new_include + arguments.include, define=define)
    outcome = check(old, new, usage, accepted)
    print(FORMATS[arguments.format](outcome, arguments.verbose), flush=True)
    return outcome.exit_code
