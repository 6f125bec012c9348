"""What the commands that read headers share."""

from __future__ import annotations

import argparse
import gc
from collections.abc import Callable

from nnffi.cheader import HeaderError
from nnffi.cli import say
from nnffi.core.errors import printable
from nnffi.drift.changes import DriftError

COULD_NOT_CHECK = 2


def add_header_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-I",
        dest="include",
        action="append",
        default=[],
        metavar="FOLDER",
        help="look for included files here",
    )
    parser.add_argument(
        "-D",
        dest="define",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="define a macro",
    )


def guarded(command: Callable[[], int]) -> int:
    """Any failure is "could not check", never the status that means a breaking change."""
    # Nearly all that is allocated lives to the end, so the collector would only rescan it.
    gc.disable()
    try:
        return command()
    except (HeaderError, DriftError, OSError) as error:
        say(printable(str(error)))
    except Exception as error:
        say(printable(f"internal error: {error!r}"))
    finally:
        gc.enable()
    return COULD_NOT_CHECK
