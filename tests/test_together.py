"""All of the runtimes in one process."""

import random

import pytest

from nnffi.libraries.manifests import NotPublishedError
from tests.kits import RUNTIMES, kit_for
from tests.support.processes import python, script
from tests.support.runtimes import require

QUIET = "-Wignore:This process:DeprecationWarning"


def available():
    """Those that are published for this machine. Any other trouble is left to fail or skip the test."""
    found = []
    for runtime in RUNTIMES:
        try:
            require(runtime)
        except NotPublishedError:
            continue
        found.append(runtime)
    return found


@pytest.mark.parametrize("first", RUNTIMES)
@pytest.mark.parametrize("backwards", [False, True])
def test_any_order(tmp_path, first, backwards):
    require(first)
    rest = [runtime for runtime in available() if runtime != first]
    random.Random(first).shuffle(rest)
    models = []
    for runtime in [first, *rest][:: -1 if backwards else 1]:
        (tmp_path / runtime).mkdir()
        path = kit_for(runtime).dense(tmp_path / runtime)
        models.append((str(path), kit_for(runtime).options(path)))
    code = """
        from tests.kits import dense
        sessions = []
        for path, options in models:
            sessions.append(nnffi.load(path, threads=2, **options))
            for session in sessions * 2:
                assert session.run([[1, 2, 3, 4]])[0].tolist() == dense([[1, 2, 3, 4]])
        print(len(sessions))
    """
    assert script(code, models=models) == f"{len(models)}\n"


def test_a_short_soak():
    done = python(QUIET, "-m", "benchmarks.soak", *available(), "--operations=40000", timeout=400)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout


def test_the_soak_fails_on_a_leak():
    done = python(
        QUIET, "-m", "benchmarks.soak", "onnxruntime", "--operations=40000", "--leak", timeout=400
    )
    assert (done.returncode, "leaked" in done.stderr) == (1, True)
