import pytest

from nnffi.drift import check
from tests.support.headers import parse


@pytest.fixture
def drift(tmp_path):
    """Compares two headers, given as text."""

    def compare(old, new, *scope):
        return check(parse(old, tmp_path, "old.h"), parse(new, tmp_path, "new.h"), *scope)

    return compare
