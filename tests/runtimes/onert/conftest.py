import pytest

from tests.support.runtimes import require


@pytest.fixture(autouse=True)
def _onert():
    require("onert")
