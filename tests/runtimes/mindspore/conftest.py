import pytest

from tests.kits.mindspore import KIT
from tests.support.runtimes import require


@pytest.fixture(autouse=True)
def raw():
    return require("mindspore")


@pytest.fixture
def path(tmp_path):
    return KIT.dense(tmp_path)
