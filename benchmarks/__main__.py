"""Run the benchmarks, and print a Markdown table."""

import argparse
import importlib
import pkgutil
import re
import tempfile
from pathlib import Path

from benchmarks import suites
from benchmarks.cases import OFFICIAL
from benchmarks.timing import race
from tests.support.runtimes import require


def duration(seconds):
    scale, unit = (1e6, "us") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:.3g} {unit}"


def main():
    names = sorted(module.name for module in pkgutil.iter_modules(suites.__path__))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"of {', '.join(names)}; default all"
    )
    parser.add_argument("-k", default="", metavar="PATTERN", help="only cases whose name matches")
    parser.add_argument("--rounds", type=int, default=31)
    arguments = parser.parse_args()
    print("| Suite | Case | Path | Time | Official / this | Target |\n|---|---|---|--:|--:|---|")
    for name in arguments.suites or names:
        require(name)
        with tempfile.TemporaryDirectory() as folder:
            for case in importlib.import_module(f"benchmarks.suites.{name}").cases(Path(folder)):
                if re.search(arguments.k, case.name):
                    times = race(case.contenders(), arguments.rounds)
                    for path, seconds in times.items():
                        ratio = times.get(OFFICIAL, 0) / seconds
                        target = case.targets.get(path)
                        verdict = (
                            f"{target}x {'met' if ratio >= target else 'MISSED'}" if target else ""
                        )
                        print(
                            f"| {name} | {case.name} | {path} | {duration(seconds)} "
                            f"| {ratio:.2f}x | {verdict} |",
                            flush=True,
                        )


main()
