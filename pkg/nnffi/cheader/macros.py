"""What each macro is: a constant, an alias, a piece of syntax, or code that is not analysed."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from nnffi.cheader import target
from nnffi.cheader.declarations import Builder
from nnffi.cheader.dialect import EXTENSIONS, string_of
from nnffi.cheader.expressions import NotConstantError, literal
from nnffi.cheader.lexer import ID, INTEGER, Token, closing
from nnffi.cheader.model import (
    BUILT_IN,
    Alias,
    Constant,
    Header,
    HeaderError,
    Place,
    Record,
    Unanalysed,
)
from nnffi.cheader.preprocessor import Preprocessor
from nnffi.cheader.redeclarations import digest, shadow

_MARKERS = frozenset(
    """const volatile extern static inline __inline __inline__ __forceinline restrict __restrict
    __restrict__ __extension__ _Noreturn [""".split()
)
_TYPE_WORDS = frozenset(
    "void char short int long float double signed unsigned _Bool struct union enum typedef".split()
)


def add_macros(preprocessor: Preprocessor, builder: Builder) -> None:
    header = builder.header
    macros = header.macros
    in_declarations = set(preprocessor.expanded)
    own = {
        name: macro
        for name, macro in preprocessor.macros.items()
        if macro.source != BUILT_IN and name not in preprocessor.guards and macro.value
    }
    constants = set()
    for name, macro in own.items():
        if macro.arglist is None and (value := _value(name, preprocessor, builder)) is not None:
            constants.add(name)
            if name not in header.enumerators:
                macros[name] = Constant(name, Place(macro.source, macro.lineno), value)
    # Code mentions a constant by name, so a new value is the constant's change alone.
    for name in constants:
        del preprocessor.macros[name]
    for name, macro in own.items():
        if name in constants or name in header.enumerators:
            continue
        body = _unbracketed(preprocessor.expansion(name))
        words = [token.value for token in body]
        place = Place(macro.source, macro.lineno)
        if not words or words == [name]:
            continue
        if macro.arglist is None and len(words) == 1 and _is_declared(words[0], header):
            macros[name] = Alias(name, place, words[0])
        elif not _is_syntax(body, macro.arglist or (), name in in_declarations, header):
            macros[name] = Unanalysed(name, place, _fingerprint(macro.arglist, words))
            header.uses[name] = words
    for shadowed in preprocessor.shadowed:
        shadow(header, *shadowed)
    for pragma in builder.plain.pragmas:
        words = pragma.value.split()
        if words[:2] == ["nnffi", "unanalysed"] and len(words) == 4:
            macros[words[2]] = Unanalysed(words[2], pragma.place, words[3])
        elif words[:2] == ["nnffi", "uses"] and len(words) > 3:
            header.uses[words[2]] = words[3:]
        else:
            name = f"pragma_{words[0].partition('(')[0]}"
            earlier = getattr(macros.get(name), "digest", "")
            macros[name] = Unanalysed(name, pragma.place, digest([earlier, *words]))
    records = [record for record in header.types.values() if isinstance(record, Record)]
    declared = {*header.symbols, *header.types, *header.enumerators, *macros}
    declared.update(record.label for record in records)
    declared.update(field.name for record in records for field in record.fields or ())
    header.uses = {
        name: found
        for name, words in header.uses.items()
        if (found := sorted(declared.intersection(words) - {name}))
    }


def _is_declared(name: str, header: Header) -> bool:
    return name in header.symbols or name in header.types


def _fingerprint(parameters: list[str] | None, words: list[str]) -> str:
    numbered = {parameter: f"${n}" for n, parameter in enumerate(parameters or ())}
    arity = "" if parameters is None else str(len(parameters))
    return digest([arity, *(numbered.get(word, word) for word in words)])


def _unbracketed(body: list[Token]) -> list[Token]:
    with suppress(HeaderError):
        while len(body) > 2 and body[0].value == "(" and closing(body, 0) == len(body) - 1:
            body = body[1:-1]
    return body


def _value(name: str, preprocessor: Preprocessor, builder: Builder) -> int | str | None:
    whole = preprocessor.expansion(name)
    if not (body := _unbracketed(whole)):
        return None
    if len(body) == 1 and (number := literal(body[0].value)):
        return number.value
    unsigned = body[1:] if body[0].value in ("-", "+") else body
    if len(unsigned) == 1 and unsigned[0].type == INTEGER and not literal(unsigned[0].value):
        return "".join(token.value for token in body)
    if text := string_of(body):
        return text
    try:
        number = builder.evaluate(builder.expression(body))
    except (NotConstantError, HeaderError):
        return None
    # In a chain of `#define B (A + 1)`, each link would expand all of those before it.
    if len(body) < len(whole) and number.bits <= 64:
        preprocessor.define_all(f"#define {name} {number.spelled}")
    return number.value


def _is_syntax(body: list[Token], parameters: Collection[str], used: bool, header: Header) -> bool:
    """Export markers and declaration templates count through the declarations that they make."""
    words = [token.value for token in body]
    first = words[0]
    if first in _MARKERS or first in EXTENSIONS or words in (["{"], ["}"], [";"]):
        return True
    typed = first in _TYPE_WORDS or first in header.types or first in target.STANDARD_TYPES
    if typed and parameters:
        return True
    # `type name(...)` and `type (*name) arguments` are not expressions.
    declares = len(body) > 1 and (body[1].type == ID or words[1:3] == ["(", "*"])
    if first in parameters and (declares or not EXTENSIONS.isdisjoint(words)):
        return True
    # The rest may as well be code for callers, unless a declaration is made with it.
    fragment = (
        first in ("*", "}", ";") or words[-1] in (";", ",") or "##" in words or "=" in words[:2]
    )
    return used and (typed or fragment or (first in parameters and len(body) == 1))
