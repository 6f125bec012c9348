import pytest

from tests.support.runtimes import require


@pytest.fixture
def armnn():
    """For tests of Arm NN itself. The delegate and the hardware checks do not need it."""
    return require("armnn")
