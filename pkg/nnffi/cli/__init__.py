"""The `nnffi` command. Each module here has `configure(parser)` and `main(arguments)`."""

from __future__ import annotations

import argparse
import os
import sys
from importlib import import_module

import nnffi

COMMANDS = {
    "run": "run a model and print its outputs as JSON",
    "info": "show a model's inputs, outputs and metadata",
    "bench": "time a model on each installed runtime that reads it",
    "install": "download a runtime's library",
    "doctor": "show which runtimes work here, and how to fix the rest",
    "cdef": "print the canonical declarations of C headers",
    "drift": "say whether a change between two C headers breaks a binding",
}


def say(message: object) -> None:
    print(f"nnffi: {message}", file=sys.stderr)


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if not words or words[0] not in COMMANDS:
        parser = argparse.ArgumentParser(prog="nnffi", description=nnffi.__doc__)
        parser.add_argument("--version", action="version", version=f"nnffi {nnffi.__version__}")
        commands = parser.add_subparsers(metavar="COMMAND", required=True)
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(words)
        parser.error("the command comes first")
    # Only the command in hand is imported, which keeps start-up short.
    command = import_module(f"nnffi.cli.{words[0]}")
    parser = argparse.ArgumentParser(prog=f"nnffi {words[0]}", description=COMMANDS[words[0]])
    command.configure(parser)
    arguments = parser.parse_intermixed_args(words[1:])
    try:
        status: int = command.main(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (nnffi.Error, OSError, MemoryError) as error:
        say(error)
        return 1
    return status
