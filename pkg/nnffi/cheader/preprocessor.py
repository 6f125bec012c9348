"""pcpp, with our include rules and with limits on runaway input."""

from __future__ import annotations

import copy
import filecmp
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import pcpp

from nnffi.cheader import baseline, target
from nnffi.cheader.lexer import ID, SPACE, STRING, PasteLexer, Token, closing, logical_lines
from nnffi.cheader.model import BUILT_IN, HeaderError, Place

MAX_FILE_BYTES = 64 << 20
MAX_INCLUDE_DEPTH = 64
MAX_INCLUSIONS_OF_A_FILE = 200
MAX_MACRO_DEPTH = 200
MAX_PASTED_LENGTH = 65_536
EXPANSION_ALLOWANCE = 300_000
EXPANSION_PER_SOURCE_TOKEN = 50


class CxxHeaderError(HeaderError):
    """The header is C++."""


class _MisuseError(HeaderError):
    """What pcpp objects to, as against what passes a limit."""


def read_source(path: str) -> str:
    try:
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise HeaderError(Place(path, 0), f"larger than the limit of {MAX_FILE_BYTES >> 20} MB")
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    except OSError as error:
        raise HeaderError(Place(path, 0), f"cannot be read: {error.strerror}") from None
    if "\0" in text:
        raise HeaderError(Place(path, 0), "holds NUL bytes; save the header as UTF-8 text")
    return baseline.exact_text(text, path)


class Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    """Its output is C tokens, in which a `#pragma` line is one token of type `pragma`."""

    def __init__(self, include_folders: Sequence[str], defines: Sequence[str]) -> None:
        super().__init__()
        self.lexer = PasteLexer()
        self.expand_filemacro = self.auto_pragma_once_enabled = False
        self.macros: dict[str, Any] = {}
        self.guards: dict[str, str] = {}
        """Each include guard, and the first file to use it."""
        self.shadowed: list[tuple[str, Place, list[str]]] = []
        """The text of a macro that another file redefines, or of a file whose guard is taken."""
        self.expanded: set[str] = set()
        """The macros that what has been read mentions."""
        self.inclusions: Counter[str] = Counter()
        self._folders = list(include_folders)
        self._guard_of: dict[str, str] = {}
        self._allowance = EXPANSION_ALLOWANCE
        self._expanding: list[Sequence[str]] = []
        self._pushed: dict[str, list[Any]] = {}
        self._here = Place(BUILT_IN, 0)
        self._standard_macros = target.STANDARD_MACROS
        self.define_all(target.PREDEFINED)
        for define in defines:
            name, equals, value = " ".join(define.split()).partition("=")
            self.define_all(f"#define {name} {value if equals else 1}")

    def read(self, path: str) -> list[Token]:
        """Preprocess a file, after those already read."""
        try:
            return [token for token in self._file(path) if token.type != SPACE]
        except (IndexError, AttributeError, TypeError):
            # pcpp indexes into a directive without checking that it has arguments.
            raise HeaderError(self._here, "malformed preprocessor directive or macro") from None

    def checkpoint(self) -> Callable[[], None]:
        """A function that forgets whatever is read from now on."""
        names = ("macros", "include_once", "inclusions", "include_depth", "_standard_macros")
        saved = {name: copy.copy(getattr(self, name)) for name in names}
        return lambda: self.__dict__.update(saved)

    def expansion(self, name: str) -> list[Token]:
        """The body of a macro, with the macros that it uses expanded."""
        macro = self.macros[name]
        self._here = Place(macro.source, macro.lineno)
        body = [copy.copy(token) for token in macro.value]
        # What these come to depends on where the macro is used.
        self.expand_linemacro = self.expand_countermacro = False
        try:
            body = self.expand_macros(body, [name])
        except _MisuseError:
            # A compiler accepts a faulty macro that nothing uses.
            body = macro.value
        return [token for token in body if token.type != SPACE]

    def define_all(self, text: str) -> None:
        for line in logical_lines(text, BUILT_IN):
            self.define(line[3:])

    def _file(self, path: str) -> Iterator[Token]:
        real = os.path.realpath(path)
        if real in self.include_once or self._guard_of.get(real) in self.macros:
            return
        self.inclusions[real] += 1
        if self.include_depth >= MAX_INCLUDE_DEPTH:
            self._refuse(f"includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}")
        if self.inclusions[real] > MAX_INCLUSIONS_OF_A_FILE:
            self._refuse(f"{path} is included more than {MAX_INCLUSIONS_OF_A_FILE} times")
        self._lines = list(logical_lines(read_source(path), path))
        if self.inclusions[real] == 1:
            self._allowance += EXPANSION_PER_SOURCE_TOKEN * sum(map(len, self._lines))
        if guard := _include_guard(self._lines):
            self._guard_of[real] = guard
            if not filecmp.cmp(self.guards.setdefault(guard, real), real, shallow=False):
                words = [word for line in self._lines for word in _words(line)]
                self.shadowed.append((guard, Place(path, 1), words))
        yield from self.parsegen("", path, real)

    def _refuse(self, reason: str) -> NoReturn:
        raise HeaderError(self._here, reason)

    def _find(self, name: str, quoted: bool, beside: str) -> str | None:
        """A library's headers name each other as `<library/other.h>`, so look one folder up too."""
        near = [os.path.dirname(beside), os.path.join(os.path.dirname(beside), os.pardir)]
        if not quoted and name in target.STANDARD_HEADERS:
            return None
        for folder in [near[0], *self._folders, near[1]] if quoted else [*self._folders, *near]:
            if os.path.isfile(path := os.path.join(folder, name)):
                return os.path.normpath(path)
        return None

    def _stack_macro(self, action: str, name: str) -> None:
        stack = self._pushed.setdefault(name, [])
        if action == "push":
            stack.append(self.macros.get(name))
        elif stack:
            self.macros.pop(name, None)
            if macro := stack.pop():
                self.macros[name] = macro

    # pcpp's hooks follow.

    def group_lines(self, _text: str, _source: str) -> list[list[Token]]:
        return self._lines

    def include(self, tokens: list[Token], line: list[Token]) -> Iterator[Token]:
        self._here = line[0].place
        name, quoted = _include_name(tokens)
        if path := self._find(name, quoted, line[0].source):
            yield from self._file(path)
        elif name in target.STANDARD_HEADERS:
            self.define_all(self._standard_macros + target.HEADER_MACROS.get(name, ""))
            self._standard_macros = ""
        elif not quoted and name and "." not in name:
            raise CxxHeaderError(self._here, f"<{name}> is a C++ header; only C can be read")
        else:
            self._refuse(f'cannot find the included file "{name}"; name its folder with -I')

    def evalexpr(self, tokens: list[Token]) -> Any:
        tokens = [token for token in tokens if token.type != SPACE]
        for index, token in reversed(list(enumerate(tokens[:-1]))):
            if token.value == "__has_include" and tokens[index + 1].value == "(":
                end = closing(tokens, index + 1)
                name, quoted = _include_name(self.expand_macros(tokens[index + 2 : end]))
                found = name in target.STANDARD_HEADERS or self._find(name, quoted, token.source)
                tokens[index : end + 1] = self.tokenize("1" if found else "0")
        return super().evalexpr(tokens)

    def expand_macros(self, tokens: list[Token], expanding_from: Sequence[str] = ()) -> list[Token]:
        if self._expanding:
            # pcpp expands arguments as if no macro were under way: `#define f RENAME(f)` would loop.
            return self._expand(tokens, expanding_from or self._expanding[-1])
        # pcpp copies the rest of its input at each macro call. Short runs keep that linear.
        expanded: list[Token] = []
        start = nesting = 0
        for index, token in enumerate(tokens, 1):
            nesting += (token.value == "(") - (token.value == ")")
            if index == len(tokens) or (token.value in (";", ",", ")") and nesting <= 0):
                if token.value == ")" and index < len(tokens) and tokens[index].value == "(":
                    continue
                if not expanding_from and tokens[start].source:
                    self._here = tokens[start].place
                expanded += self._expand(tokens[start:index], expanding_from)
                start = index
        return expanded

    def _expand(self, tokens: list[Token], expanding_from: Sequence[str]) -> list[Token]:
        if names := [token.value for token in tokens if token.value in self.macros]:
            self.expanded.update(names)
            if len(self._expanding) >= MAX_MACRO_DEPTH:
                self._refuse(f"macros nest deeper than the limit of {MAX_MACRO_DEPTH}")
            self._expanding.append(expanding_from)
            try:
                tokens = super().expand_macros(tokens, list(expanding_from))
            finally:
                self._expanding.pop()
        self._spend(len(tokens) + 1)
        return tokens

    def _spend(self, count: int) -> None:
        self._allowance -= count
        if self._allowance < 0:
            self._refuse(
                f"macros expand past the limit of {EXPANSION_ALLOWANCE:,} tokens "
                f"plus {EXPANSION_PER_SOURCE_TOKEN} for each token of source"
            )

    def macro_expand_args(self, macro: Any, arguments: list[list[Token]]) -> list[Token]:
        # Each use of a parameter copies its argument, and `##` and `#` can double a token.
        if len(macro.patch) * max(map(len, arguments), default=0) > self._allowance:
            self._spend(self._allowance + 1)
        tokens: list[Token] = super().macro_expand_args(macro, arguments)
        if any(len(token.value) > MAX_PASTED_LENGTH for token in tokens):
            self._refuse(f"macros make a token past the limit of {MAX_PASTED_LENGTH:,} characters")
        return tokens

    def on_error(self, file: str, line: int, message: str) -> NoReturn:
        raise _MisuseError(Place(file, line) if line > 1 and file else self._here, message.strip())

    def define(self, tokens: list[Token] | str) -> None:
        if isinstance(tokens, str):  # pcpp's own, such as the date.
            return
        name, source = tokens[0].value, tokens[0].source
        earlier = self.macros.get(name)
        super().define(tokens)
        if earlier and source != BUILT_IN and earlier.source not in (BUILT_IN, source):
            lost = _words(earlier.value)
            if lost and lost != _words(self.macros[name].value):
                self.shadowed.append((name, Place(earlier.source, earlier.lineno), lost))

    def on_directive_handle(self, directive: Token, *_: object) -> bool:
        self._here = directive.place
        return True

    def on_directive_unknown(
        self, directive: Token, arguments: list[Token], _: object, before: list[Token]
    ) -> bool | None:
        text = "".join(token.value for token in arguments)
        if directive.value == "pragma":
            if stacked := re.match(r'(push|pop)_macro *\( *"(\w+)"', text):
                self._stack_macro(*stacked.groups())
            # The line passes through, so turn it into one token.
            for token in (*before, directive, *arguments):
                token.type = SPACE
            directive.type, directive.value = "pragma", text
            return None
        if directive.value == "error":
            self._refuse(f"#error {text}")
        if directive.value not in ("warning", "line", "ident") and not directive.value.isdigit():
            self._refuse(f"unknown directive #{directive.value}")
        return True


def _words(tokens: list[Token]) -> list[str]:
    return [token.value for token in tokens if token.type != SPACE]


def _include_name(tokens: list[Token]) -> tuple[str, bool]:
    """The file name in `"a.h"` or `<a.h>`, and whether it was quoted."""
    return "".join(token.value for token in tokens).strip()[1:-1], tokens[0].type == STRING


def _include_guard(lines: list[list[Token]]) -> str | None:
    """The macro whose `#ifndef`, `#define` and `#endif` wrap a whole file."""
    directives = [[t.value for t in line if t.type == ID] for line in lines if line[0].value == "#"]
    if len(directives) < 3 or any(lines[n][0].value != "#" for n in (0, 1, -1)):
        return None
    name = directives[0][-1:]
    if directives[0][:-1] not in (["ifndef"], ["if", "defined"]) or directives[1] != [
        "define",
        *name,
    ]:
        return None
    depth = 1
    for words in directives[1:-1]:
        word = words[0] if words else ""
        depth += word.startswith("if") - (word == "endif")
        if not depth or (depth == 1 and word in ("else", "elif")):
            return None
    # `#ifndef LIMIT`, `#define LIMIT 8`, `#endif` alone in a file is a default, not a guard.
    return name[0] if len(lines) > 3 else None
