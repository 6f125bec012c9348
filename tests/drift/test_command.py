"""`nnffi drift`: scope, accepted changes, exit codes and reports."""

import json
from pathlib import Path

import pytest

from tests.support.commands import command

OLD = """
struct api { int (*first)(void); int (*second)(void); int (*third)(void); };
const struct api *get_api(void);
struct options { int a; };
void lib_configure(struct options *o);
#define lib_setup(o) lib_configure(o)
enum mode { FAST, SAFE, SLOW };
void lib_set_mode(enum mode m);
void lib_reset(void);
"""
NEW = (
    OLD.replace("int (*third)", "int (*added)(void); int (*third)")
    .replace("int a;", "int a, b;")
    .replace("SLOW", "NEW, SLOW")
)


@pytest.fixture(autouse=True)
def headers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.h").write_text(OLD)
    Path("new.h").write_text(NEW)


def failing(*options):
    done = command("drift", "old.h", "new.h", "--format=json", *options)
    found = {
        c["subject"]
        for c in json.loads(done.out)["changes"]
        if c["verdict"] != "compatible" and not c["excuse"]
    }
    assert done.status == bool(found)
    return found


def test_exit_codes():
    assert command("drift", "old.h", "old.h").status == 0
    assert failing() == {"api", "options", "NEW"}
    Path("new.h").write_text(OLD.replace("lib_configure(o)", "lib_configure(o + 1)"))
    assert command("drift", "old.h", "new.h").status == 2


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (OLD + "int (;", "new.h:10: cannot parse"),
        ('#include "gone.h"\n' + OLD, "new.h:1: cannot find"),
        ("\0", "NUL"),
    ],
)
def test_an_unreadable_header_is_never_compatible(new, message):
    Path("new.h").write_text(new)
    status, out, err = command("drift", "old.h", "new.h")
    assert (status, out) == (2, "")
    assert message in err


def test_other_failures_exit_2(monkeypatch):
    Path("empty.h").touch()
    for arguments in (
        ["old.h"],
        ["old.h", "gone.h"],
        ["empty.h", "empty.h"],
        ["old.h", "new.h", "--used-by", "gone"],
    ):
        assert command("drift", *arguments).status == 2
    monkeypatch.setattr("nnffi.cli.drift.check", lambda *_: 1 / 0)
    status, _, err = command("drift", "old.h", "new.h")
    assert (status, "internal error" in err) == (2, True)


@pytest.mark.parametrize(
    ("name", "source", "reached"),
    [
        ("a.py", '"""third lib_configure"""\nlib.get_api().second()  # SLOW', set()),
        ("a.py", "lib.get_api().third()", {"api"}),
        ("a.py", 'getattr(lib, "lib_configure")', {"options"}),
        ("a.py", 'getattr(lib, f"lib_conf{rest}")', {"options"}),
        ("a.py", "lib.lib_set_mode(lib.FAST)", set()),
        ("a.py", "lib.lib_set_mode(2)", {"NEW"}),
        ("a.py", "\ufefflib.SLOW\r\n", {"NEW"}),
        ("a.c", "/* lib_configure */ void f(void) { lib_reset(); }", set()),
        ("a.c", "void f(void *o) { lib_setup(o); }", {"options"}),
        ("a.c", "struct options o;", {"options"}),
    ],
)
def test_used_by(name, source, reached):
    Path(name).write_text(source, encoding="utf-8")
    assert failing("--used-by", name) == failing("--used-by", ".") == reached


def test_sources_that_use_nothing_cannot_be_checked():
    Path("a.py").write_text("print(1)")
    assert command("drift", "old.h", "new.h", "--used-by", "a.py").status == 2


def test_accepted_and_stale_entries():
    entry = (
        '[[accept]]\nrule = "{}"\nsubject = "{}"\nreason = "we allocate spare room"\n{}\n'.format
    )
    config = entry("field-appended", "options", "new = 8") + entry(
        "field-inserted", "api", "new = 9"
    )
    Path("nnffi-drift.toml").write_bytes(config.replace("\n", "\r\n").encode("utf-8-sig"))
    assert failing() == {"api", "NEW"}
    out = command("drift", "old.h", "new.h").out
    assert "Accepted: we allocate spare room" in out
    assert "Stale: the accepted change field-inserted of api" in out


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('[[accept]]\nrule = "field-appended"\nsubject = "x"', "needs a reason"),
        ('[[accept]]\nrule = "nope"\nsubject = "x"\nreason = "r"', "unknown rule"),
        ("[[accepted]]", "only"),
        ("[[accept", "c.toml"),
    ],
)
def test_a_bad_config(config, message):
    Path("c.toml").write_text(config)
    status, _, err = command("drift", "old.h", "new.h", "--config", "c.toml")
    assert (status, message in err) == (2, True)


def test_header_text_stays_text_in_every_report():
    nasty = "<b>|[x](https://y) @me `%0A` {0} \x1b[31m ##[error]"
    name = "n,e:w\n::error::.h"
    Path("old.h").write_text('#define KEY "a"')
    Path(name).write_text(f'#define KEY "{nasty}"')
    text, markdown, github, as_json, sarif = (
        command("drift", "old.h", name, "--format", format_).out
        for format_ in ("text", "markdown", "github", "json", "sarif")
    )
    assert all(
        "\x1b" not in report and "\n::error::" not in report for report in (text, markdown, github)
    )
    assert "##[" not in text
    assert r"\<b\>\|\[x\]\(https:&#8203;//y\) @&#8203;me \`%0A\`" in markdown
    assert github.startswith(
        "::error file=n%2Ce%3Aw\\n%3A%3Aerror%3A%3A.h,line=1,title=constant-changed"
    )
    assert "%250A" in github
    assert json.loads(as_json)["changes"][0]["new"] == f'"{nasty}"'
    (result,) = json.loads(sarif)["runs"][0]["results"]
    assert r"\[x\](https://y) @me `%0A` {{0}}" in result["message"]["text"]
    assert (
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        == "n%2Ce%3Aw%0A%3A%3Aerror%3A%3A.h"
    )
