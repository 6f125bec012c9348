"""What each macro is: a constant, an alias, a piece of syntax, or code that is not analysed."""

from __future__ import annotations

from nnffi.cheader import target
from nnffi.cheader.declarations import Builder, digest
from nnffi.cheader.dialect import EXTENSIONS, string_of
from nnffi.cheader.expressions import NotConstantError, literal
from nnffi.cheader.lexer import ID, INTEGER, Token, closing
from nnffi.cheader.model import (
    BUILT_IN,
    Alias,
    Constant,
    HeaderError,
    Macro,
    Place,
    Record,
    Unanalysed,
)
from nnffi.cheader.preprocessor import Preprocessor

_DECLARATION_WORDS = frozenset(
    """void char short int long float double signed unsigned _Bool struct union enum const
    volatile extern static inline __inline __inline__ __forceinline typedef restrict __restrict
    __restrict__ __extension__ _Noreturn * [ { } ; =""".split()
)


def add_macros(preprocessor: Preprocessor, builder: Builder) -> None:
    header = builder.header
    macros = header.macros
    for name, macro in list(preprocessor.macros.items()):
        if macro.source != BUILT_IN and name not in preprocessor.guards and macro.value:
            place = Place(macro.source, macro.lineno)
            body = preprocessor.expansion(name)
            if meaning := _meaning(name, place, macro.arglist, body, builder):
                macros[name] = meaning
                if isinstance(meaning, Unanalysed):
                    header.uses[name] = [token.value for token in body]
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
    declared = {*header.symbols, *header.types, *(record.label for record in records)}
    declared.update(field.name for record in records for field in record.fields or ())
    header.uses = {
        name: found
        for name, words in header.uses.items()
        if (found := sorted(declared.intersection(words) - {name}))
    }


def _meaning(
    name: str, place: Place, parameters: list[str] | None, body: list[Token], builder: Builder
) -> Macro | None:
    header = builder.header
    while len(body) > 2 and body[0].value == "(" and _wholly_bracketed(body):
        body = body[1:-1]
    words = [token.value for token in body]
    if not words or words == [name] or name in header.enumerators:
        return None
    if parameters is None:
        if (value := _value(body, builder)) is not None:
            return Constant(name, place, value)
        if len(words) == 1 and (words[0] in header.symbols or words[0] in header.types):
            return Alias(name, place, words[0])
    numbered = {parameter: f"${n}" for n, parameter in enumerate(parameters or ())}
    if _is_syntax(body, set(numbered), builder):
        return None
    arity = "" if parameters is None else str(len(parameters))
    return Unanalysed(name, place, digest([arity, *(numbered.get(w, w) for w in words)]))


def _wholly_bracketed(body: list[Token]) -> bool:
    try:
        return closing(body, 0) == len(body) - 1
    except HeaderError:
        return False


def _value(body: list[Token], builder: Builder) -> int | str | None:
    if len(body) == 1 and (number := literal(body[0].value)):
        return number.value
    unsigned = body[1:] if body[0].value in ("-", "+") else body
    if len(unsigned) == 1 and unsigned[0].type == INTEGER and not literal(unsigned[0].value):
        return "".join(token.value for token in body)
    if text := string_of(body):
        return text
    try:
        return builder.evaluate(builder.expression(body)).value
    except (NotConstantError, HeaderError):
        return None


def _is_syntax(body: list[Token], parameters: set[str], builder: Builder) -> bool:
    """Export markers and declaration templates count through the declarations that they make."""
    words = [token.value for token in body]
    first = words[0]
    if (
        first in _DECLARATION_WORDS
        or first in builder.header.types
        or first in target.STANDARD_TYPES
    ):
        return True
    if first in EXTENSIONS or words[-1] in (";", ",") or "##" in words or "=" in words[:2]:
        return True
    if first not in parameters:
        return False
    # `type name(...)` and `type (*name) arguments` are not expressions.
    return (
        len(body) == 1
        or body[1].type == ID
        or words[1:3] == ["(", "*"]
        or not EXTENSIONS.isdisjoint(words)
    )
