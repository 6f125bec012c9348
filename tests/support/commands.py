"""Run the `nnffi` command."""

import contextlib
import io
from typing import NamedTuple

from nnffi.cli import main
from tests.support.processes import python


class Done(NamedTuple):
    status: int
    out: str
    err: str


def command(*arguments):
    """In this process, which is quicker."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit_:
            status = exit_.code
    out.seek(0)
    return Done(status, out.read(), err.getvalue())


def process(*arguments, **options):
    done = python("-m", "nnffi", *arguments, **options)
    return Done(done.returncode, done.stdout, done.stderr)
