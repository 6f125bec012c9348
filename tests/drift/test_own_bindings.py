"""What `tox -e drift` runs: the drift check, turned on nnffi itself."""

import pytest

from nnffi.cli.doctor import examine
from nnffi.cli.own_binding import called_functions
from nnffi.runtimes.catalogue import RUNTIMES
from tests.support.commands import command
from tests.support.headers import upstream_header, with_shipped_headers
from tests.support.runtimes import require


@pytest.mark.parametrize("runtime", with_shipped_headers())
def test_upstreams_header_is_compatible(runtime):
    path, options = upstream_header(runtime)
    done = command("drift", "--runtime", runtime, path, *options)
    assert done.status == 0, done


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_pinned_library_has_every_function_that_we_call(runtime):
    require(runtime)
    assert len(called_functions(runtime)) > 5
    assert examine(runtime)["missing"] == []
