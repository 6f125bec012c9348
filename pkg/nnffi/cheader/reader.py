"""Files and folders -> one `Header`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from nnffi.cheader.declarations import Builder
from nnffi.cheader.lexer import ID, SPACE, Token, logical_lines
from nnffi.cheader.macros import add_macros
from nnffi.cheader.model import Header, HeaderError, Place, Unanalysed
from nnffi.cheader.preprocessor import CxxHeaderError, Preprocessor, read_source
from nnffi.cheader.redeclarations import digest

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<](?:[^">\n]*/)?([^">/\n]+)', re.MULTILINE)


def read_header(
    *paths: str | os.PathLike[str], include: Sequence[str] = (), define: Sequence[str] = ()
) -> Header:
    """Read headers, folders of headers, or saved baselines, as one translation unit."""
    names = [os.fspath(path) for path in paths]
    preprocessor = Preprocessor([*include, *filter(os.path.isdir, names)], define)
    tokens: list[Token] = []
    skipped: dict[str, str] = {}
    for name in names:
        if os.path.isdir(name):
            tokens += _read_folder(name, preprocessor, skipped)
        else:
            tokens += _c_only(preprocessor.read(name))
    try:
        builder = Builder(tokens)
        add_macros(preprocessor, builder)
    except RecursionError:
        raise HeaderError(Place(names[0], 0), "declarations nest too deeply to read") from None
    builder.header.skipped = list(skipped)
    for path, name in skipped.items():
        if unread := _unread_c(path, name):
            builder.header.macros[unread.name] = unread
    return builder.header


def _unread_c(path: str, name: str) -> Unanalysed | None:
    """A C++ header that declares C functions is part of the C API, though it cannot be read."""
    lines = logical_lines(read_source(path), path)
    words = [token.value for line in lines for token in line if token.type != SPACE]
    if ("extern", '"C"') not in zip(words, words[1:]):
        return None
    return Unanalysed(re.sub(r"[^\w.]", "_", name), Place(path, 1), digest(words))


def _read_folder(folder: str, preprocessor: Preprocessor, skipped: dict[str, str]) -> list[Token]:
    files = sorted(str(path) for path in Path(folder).rglob("*.h") if path.is_file())
    if not files:
        raise HeaderError(Place(folder, 0), "holds no .h files")
    includes = {file: _INCLUDE.findall(read_source(file)) for file in files}
    tokens: list[Token] = []
    while files:
        # A header that another includes may rely on what that one sets up first.
        included = {name for file in files for name in includes[file]}
        first = [file for file in files if os.path.basename(file) not in included] or files[:1]
        for file in first:
            if preprocessor.inclusions[os.path.realpath(file)]:
                continue
            restore = preprocessor.checkpoint()
            try:
                tokens += _c_only(preprocessor.read(file))
            except CxxHeaderError:
                restore()
                skipped[file] = os.path.relpath(file, folder)
        files = sorted(set(files).difference(first))
    return tokens


def _c_only(tokens: list[Token]) -> list[Token]:
    previous = ";"
    for token, following in zip(tokens, tokens[1:]):
        opens = token.value in ("namespace", "class", "using") and following.type == ID
        if previous in (";", "}", "{") and (
            opens or (token.value, following.value) == ("template", "<")
        ):
            raise CxxHeaderError(token.place, f"`{token.value}` is C++; only C can be read")
        previous = ";" if token.type == "pragma" else token.value
    return tokens
