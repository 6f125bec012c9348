import pytest

from nnffi.libraries.library import UnfitError
from nnffi.libraries.manifests import manifest
from nnffi.runtimes.litert.library import LIBRARY
from tests.support.downloads import MACHINE, wheel
from tests.support.stand_ins import library


def test_the_pinned_release_is_the_one_that_opens():
    assert LIBRARY.open().version == manifest("litert")["wheels"]["default"]["version"]


def test_an_older_release_is_refused():
    old = wheel("ai-edge-litert", "2.1.5", LIBRARY.file, tag=f"manylinux_2_27_{MACHINE}")
    with pytest.raises(UnfitError, match=r"is LiteRT 2\.3 or older.*2\.4\.1 only"):
        LIBRARY.open_path(str(old / LIBRARY.file))


def test_a_stand_in_for_a_later_release_is_refused():
    later = library('int LiteRtGetRuntimeAbiVersion(char **out) { *out = "1.8.0"; return 0; }')
    with pytest.raises(UnfitError, match=r"has ABI version 1\.8\.0"):
        LIBRARY.open_path(str(later))
