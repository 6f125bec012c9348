"""Compile the C++ shim of a runtime that exports no C API."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from nnffi.core.errors import RuntimeNotFoundError


class MissingPackagesError(RuntimeNotFoundError):
    """Something that the system's package manager supplies is missing."""


def missing_packages(what: str, packages: str) -> MissingPackagesError:
    return MissingPackagesError(f"{what} is missing; run: apt-get install {packages}")


def compile_shim(source: Path, output: Path, flags: Sequence[str]) -> None:
    """Uses $CXX or g++, and adds $CXXFLAGS."""
    compiler = shlex.split(os.environ.get("CXX") or "g++")
    if not shutil.which(compiler[0]):
        raise missing_packages(f"the C++ compiler {compiler[0]}", "g++")
    output.parent.mkdir(parents=True, exist_ok=True)
    command = [*compiler, "-std=c++17", "-O2", "-fPIC", "-shared", "-fvisibility=hidden"]
    command += [str(source), "-o", str(output), *flags, "-Wl,-z,defs"]
    command += shlex.split(os.environ.get("CXXFLAGS", ""))
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise RuntimeNotFoundError(f"cannot compile {source.name}:\n{done.stderr[-2000:]}")
