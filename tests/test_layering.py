"""Imports point one way."""

import ast
from pathlib import Path

import nnffi

ALLOWED = {
    "core": {"_ffi"},
    "libraries": {"core"},
    "runtimes": {"_ffi", "core", "libraries"},
    "compat": {"core", "libraries", "runtimes"},
    "cheader": set(),
    "drift": {"cheader", "core"},
    "cli": {"cheader", "core", "drift", "libraries", "runtimes"},
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def test_each_layer_imports_only_those_below_it():
    package = Path(nnffi.__file__).parent
    for layer, allowed in ALLOWED.items():
        for path in (package / layer).rglob("*.py"):
            layers = {parts[1] for parts in imported(path) if parts[0] == "nnffi"}
            public = set(nnffi.__all__) if layer in ("cli", "compat") else set()
            assert layers <= {layer, *allowed, *public}, path
