"""Libraries compiled from the tests' own C, for what no real one can show here."""

from pathlib import Path

from tests.support.downloads import MACHINE, cached, run, short_hash
from tests.support.system import need


def library(source, *flags, name="libstand_in.so"):
    """The path of a shared library made from this C text."""

    def fill(folder):
        (folder / "source.c").write_text(source)
        run(
            need("gcc", "gcc"),
            "-shared",
            "-fPIC",
            "-O1",
            *flags,
            "source.c",
            "-o",
            name,
            cwd=folder,
        )

    return cached(f"stand-in-{short_hash(source, flags, name, MACHINE)}", fill) / name


def plugin(*flags, name="libplugin.so"):
    """A TFLite plugin with the entry points of Arm's delegate. See plugin.c."""
    return library(Path(__file__).with_name("plugin.c").read_text(), *flags, name=name)
