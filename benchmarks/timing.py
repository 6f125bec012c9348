"""Contenders take turns, a few milliseconds each, so that all of them see the same machine."""

import json
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from tests.support.downloads import clean_environment

WORKER = Path(__file__).with_name("worker.py")
WARM_UP_SECONDS = 0.25
WARM_UP_CALLS = 24
TURN_SECONDS = 0.03


@dataclass(frozen=True)
class Contender:
    """Python code to time, in a process of its own. `setup` can call `worker.value`."""

    python: Path
    setup: str
    statement: str
    env: dict = field(default_factory=dict)

    def start(self):
        """The command, and the first line for it to read."""
        return [self.python, "-I", WORKER], json.dumps([self.setup, self.statement]) + "\n"


@dataclass(frozen=True)
class Program:
    """A program that reads a count of runs from each line, and answers with their seconds."""

    command: list
    env: dict = field(default_factory=dict)

    def start(self):
        return self.command, ""


class _Running:
    def __init__(self, contender, stack):
        command, greeting = contender.start()
        self._errors = stack.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        env = {**clean_environment(), **contender.env}
        self._process = stack.enter_context(subprocess.Popen(command, env=env, text=True, **pipes))
        self._process.stdin.write(greeting)
        self.count, spent, calls = 1, 0, 0
        self.seconds()
        while spent < WARM_UP_SECONDS or calls < WARM_UP_CALLS:
            each = self.seconds()
            spent, calls = spent + each * self.count, calls + self.count
            self.count = max(1, min(4 * self.count, int(TURN_SECONDS / each)))

    def seconds(self):
        try:
            print(self.count, file=self._process.stdin, flush=True)
            return float(self._process.stdout.readline()) / self.count
        except (BrokenPipeError, ValueError):
            self._errors.seek(0)
            raise RuntimeError(f"a contender failed:\n{self._errors.read()}") from None


def race(contenders, rounds):
    """The median seconds a call of each contender, by name."""
    with ExitStack() as stack:
        running = {name: _Running(contender, stack) for name, contender in contenders.items()}
        times = [{name: each.seconds() for name, each in running.items()} for _ in range(rounds)]
    return {name: median(turn[name] for turn in times) for name in contenders}
