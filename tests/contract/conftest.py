import textwrap

import pytest

from tests.support.processes import script


@pytest.fixture
def dense_path(kit, tmp_path):
    return kit.dense(tmp_path)


@pytest.fixture
def session(kit, dense_path):
    with kit.load(dense_path, threads=1) as loaded:
        yield loaded


@pytest.fixture
def in_process(kit, dense_path):
    """Runs a script in which `load(threads)` opens the dense model, and `check(session)` tries it."""
    prelude = """
import array, gc, os, sys, threading, time
from tests.kits import dense
from tests.support.leaks import collect, growth
def load(threads=1, **more):
    return nnffi.load(path, threads=threads, **options, **more)
def check(session, n=1):
    row = [n, 2, 3, 4]
    assert session.run(array.array("f", row))[0].tolist() == dense([row])
"""

    def run(code, path=dense_path, **names):
        return script(
            prelude + textwrap.dedent(code), path=path, options=kit.options(path), **names
        )

    return run
