"""`headers/` against upstream's real headers and gcc."""

import importlib

import pytest

from nnffi.cheader import canonical_text
from nnffi.cli.own_binding import own_header
from nnffi.libraries.manifests import declarations, manifest
from nnffi.runtimes.catalogue import RUNTIMES
from tests.support.commands import command
from tests.support.headers import (
    cffi_facts,
    gcc_facts,
    our_facts,
    upstream_header,
    with_shipped_headers,
)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_ours_is_canonical_and_has_a_manifest(runtime):
    assert (
        canonical_text(own_header(runtime)) == (declarations(runtime) / f"{runtime}.h").read_text()
    )
    assert {"project", "version", "licence"} <= manifest(runtime)["upstream"].keys()


@pytest.mark.parametrize("runtime", with_shipped_headers())
def test_regenerating_from_upstream_changes_nothing(runtime):
    path, options = upstream_header(runtime)
    assert command("cdef", path, *options) == (
        0,
        (declarations(runtime) / f"{runtime}.h").read_text(),
        "",
    )


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_every_size_offset_and_constant_is_gccs(runtime, tmp_path):
    """From upstream's header where a package ships it; from ours where none does."""
    header = own_header(runtime)
    shipped = runtime in with_shipped_headers()
    path, options = (
        upstream_header(runtime) if shipped else (declarations(runtime) / f"{runtime}.h", ())
    )
    ours = our_facts(header)
    theirs = gcc_facts(path, list(ours), tmp_path, options)
    assert ours == theirs
    ffi = importlib.import_module(f"nnffi._ffi.{runtime}").ffi
    assert cffi_facts(ffi, header).items() <= theirs.items()
    assert all(
        ffi.integer_const(name) == value for name, value in theirs.items() if "(" not in name
    )
