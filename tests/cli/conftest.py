import pytest

from tests.support.runtimes import require


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    require("onnxruntime")
    monkeypatch.chdir(tmp_path)
