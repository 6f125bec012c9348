"""The examples, and every Python and `nnffi` example in the manual."""

import re
import shlex
import shutil
import wave
from array import array

import pytest

from tests import kits
from tests.support.commands import command, process
from tests.support.downloads import run
from tests.support.processes import ROOT, python, script
from tests.support.real_models import silero_vad
from tests.support.runtimes import require
from tests.support.system import need

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    require("onnxruntime")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run_page(page, folder):
    if page.stem in kits.RUNTIMES:
        require(page.stem)
        kits.kit_for(page.stem).dense(folder)
    script("\n".join(blocks(page, "python")))


def pages(with_numpy):
    found = [page for page in PAGES if blocks(page, "python")]
    found = [page for page in found if ("import numpy" in page.read_text()) == with_numpy]
    return pytest.mark.parametrize("page", found, ids=[page.stem for page in found])


@pages(with_numpy=False)
def test_python_in_the_manual(page, folder):
    run_page(page, folder)


@pages(with_numpy=True)
def test_python_with_numpy_in_the_manual(page, folder, np):
    run_page(page, folder)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.stem
)
def test_commands_in_the_manual_print_what_it_shows(page, folder):
    for block in blocks(page, "console"):
        for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
            program, *arguments = shlex.split(line)
            assert program == "nnffi"
            _, out, err = process(*arguments)
            assert re.fullmatch(
                re.escape(shown).replace(re.escape("..."), ".*"), out + err, re.DOTALL
            ), out + err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_in_the_manual_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_classify(folder):
    assert python("examples/classify.py", 6.7, 3.0, 5.2, 2.3).stdout.startswith("virginica (9")


def test_the_drift_example(folder):
    status, out, _ = command(
        "drift", "examples/drift/baseline.h", "examples/drift/lamp.h", "--used-by", "examples/drift"
    )
    assert (status, "1 breaking (binary); 2 compatible" in out) == (1, True)


def test_voice_activity(folder):
    run(
        need("espeak-ng", "espeak-ng"),
        "-w",
        "speech.wav",
        "The quick brown fox jumps over the lazy dog",
    )
    with wave.open("speech.wav") as source:
        samples, step = (
            array("h", source.readframes(source.getnframes())),
            source.getframerate() / 16000,
        )
    speech = array("h", (samples[int(n * step)] for n in range(int(len(samples) / step))))
    silence = array("h", [0]) * 32000
    with wave.open("padded.wav", "w") as target:
        target.setparams((1, 2, 16000, 0, "NONE", ""))
        target.writeframes((silence + speech + silence).tobytes())
    done = python("examples/voice_activity.py", silero_vad(), "padded.wav")
    start, end = map(float, re.fullmatch(r"speech from (\S+) to (\S+) s\n", done.stdout).groups())
    assert (start, end) == pytest.approx((2, 2 + len(speech) / 16000), abs=0.5)
