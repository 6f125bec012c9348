"""pycparser's tree -> the declaration model."""

from __future__ import annotations

from dataclasses import replace

from pycparser import c_ast
from pycparser.c_generator import CGenerator

from nnffi.cheader import attributes, target
from nnffi.cheader import model as m
from nnffi.cheader.dialect import UNTAGGED, Attribute, PlainC
from nnffi.cheader.expressions import Evaluator, NotConstantError
from nnffi.cheader.lexer import ID, Token, logical_lines
from nnffi.cheader.redeclarations import add_symbol, add_typedef, digest, shadow
from nnffi.cheader.syntax import Node, Syntax, position

_WORD_ORDER = ("unsigned", "signed", "long", "short")
_EXTRA_PRIMITIVES = {"bool": "_Bool", "_Float16": "_Float16"}


def tokens_of(text: str, place: m.Place) -> list[Token]:
    return [
        Token(token.type, token.value, *place) for line in logical_lines(text, "") for token in line
    ]


def _primitive(words: list[str]) -> str:
    """One spelling for each arithmetic type."""
    words = sorted(
        words, key=lambda w: _WORD_ORDER.index(w) if w in _WORD_ORDER else 4 + (w == "_Complex")
    )
    if "char" not in words and "signed" in words:
        words.remove("signed")
    if "int" in words and ("long" in words or "short" in words):
        words.remove("int")
    return " ".join([*words, "int"] if words in ([], ["unsigned"]) else words)


class Builder:
    """Adds declarations to `header`, and works out constants in their scope."""

    def __init__(self, source: list[Token]) -> None:
        self.header = m.Header()
        self.evaluate = Evaluator(self.header, lambda node: self._type(node.type, ""))
        self._syntax = Syntax()
        self._taken: set[str] = set()
        self._defined: dict[str, Node] = {}
        self.plain = PlainC(source)
        self._add(self.plain)

    def _add(self, plain: PlainC) -> None:
        self._learn_standard_types(plain)
        outer, self.plain = self.plain, plain
        for node in self._syntax.parse(plain.tokens, self._type_names(plain.tokens)):
            self._declaration(node)
        self.plain = outer

    def _type_names(self, tokens: list[Token]) -> set[str]:
        names = {token.value for token in tokens}
        return {name for name in names if name in self.header.types or name in _EXTRA_PRIMITIVES}

    def _learn_standard_types(self, plain: PlainC) -> None:
        words = [token.value for token in plain.tokens]
        tags = {f"struct {tag}" for word, tag in zip(words, words[1:]) if word == "struct"}
        wanted = target.STANDARD_TYPES.keys() & {*words, *tags}
        if plain.tokens and plain.tokens[0].source != m.BUILT_IN:
            for name in sorted(wanted - plain.bodies.keys() - self.header.types.keys()):
                self._add(PlainC(tokens_of(target.STANDARD_TYPES[name], m.Place(m.BUILT_IN, 0))))

    def expression(self, tokens: list[Token], template: str = "( @ )") -> Node:
        """Parse the tokens, put in the template for the `@`, as an expression."""
        if not tokens:
            raise NotConstantError("an empty expression")
        before, after = (
            tokens_of(text, tokens[0].place) for text in f"int __nnffi = {template};".split("@")
        )
        plain = PlainC([*before, *tokens, *after])
        self._learn_standard_types(plain)
        try:
            nodes = self._syntax.parse(plain.tokens, self._type_names(plain.tokens))
        except m.HeaderError as error:
            raise NotConstantError(error.reason) from None
        if len(nodes) != 1 or plain.bodies:
            raise NotConstantError("not an expression")
        return nodes[0].init

    def _integer(self, node: Node, place: m.Place) -> int:
        try:
            return self.evaluate(node).value
        except NotConstantError as error:
            raise m.HeaderError(place, f"cannot work out a constant here: {error}") from None

    def _place(self, node: Node) -> m.Place:
        return self.plain.tokens[self._position(node)].place

    def _position(self, node: Node) -> int:
        """Where a declaration's name stands, or failing that its type."""
        inner = node
        while isinstance(getattr(inner, "type", None), c_ast.Node) and not getattr(
            inner, "declname", None
        ):
            inner = inner.type
        found = next((n for n in (inner, node) if n.coord and n.coord.line > 1), None)
        return min(position(found), len(self.plain.tokens) - 1) if found else 0

    def _argument(self, attribute: Attribute) -> int:
        """The number in `aligned(8)`, `_Alignas(double)` or `vector_size(16)`."""
        first = attribute.arguments[0]
        is_type = first.type == ID and first.value not in (
            "sizeof",
            "_Alignof",
            "__alignof__",
            "alignof",
        )
        is_type = (
            is_type and attribute.name == "alignas" and first.value not in self.header.enumerators
        )
        try:
            node = self.expression(attribute.arguments, "_Alignof( @ )" if is_type else "( @ )")
        except NotConstantError as error:
            raise m.HeaderError(first.place, str(error)) from None
        if (number := self._integer(node, first.place)) < 0:
            raise m.HeaderError(first.place, f"{attribute.name} cannot be negative")
        return number

    def _typed(self, node: Node, hint: str) -> tuple[m.Type, m.Traits, list[Attribute]]:
        found = self.plain.attributes_of(self._position(node))
        type_ = attributes.applied(found, self._type(node.type, hint), self.header, self._argument)
        return type_, attributes.traits(found, self._argument), found

    def _declaration(self, node: Node) -> None:
        if not isinstance(node, (c_ast.Decl, c_ast.Typedef)):
            return
        if not node.name:
            self._type(node.type, "")
            return
        place = self._place(node)
        type_, traits, found = self._typed(node, node.name)
        resolved = self.header.resolve(type_)
        if isinstance(node, c_ast.Typedef):
            add_typedef(self.header, m.Typedef(node.name, place, type_, traits))
        elif isinstance(resolved, m.Signature):
            code = [token.value for a in found if a.name == "body" for token in a.arguments]
            if code:
                self.header.uses[node.name] = code
            inline = "static" in node.storage or bool(code)
            add_symbol(self.header, m.Function(node.name, place, resolved, traits, inline))
        elif "static" in node.storage:
            self.header.macros[node.name] = self._static(node, place, type_)
        else:
            add_symbol(self.header, m.Variable(node.name, place, type_, traits))

    def _static(self, node: Node, place: m.Place, type_: m.Type) -> m.Macro:
        if isinstance(node.init, c_ast.Constant) and node.init.type in (
            "string",
            "float",
            "double",
        ):
            return m.Constant(node.name, place, node.init.value)
        try:
            value = self.evaluate.cast(self.evaluate(node.init).value, type_).value
        except NotConstantError:
            return m.Unanalysed(node.name, place, digest(CGenerator().visit(node).split()))
        return m.Constant(node.name, place, value)

    def _type(self, node: Node, hint: str) -> m.Type:
        """`hint` names any untagged struct, union or enum that the type defines."""
        if isinstance(node, c_ast.TypeDecl):
            type_ = self._type(node.type, hint)
            return m.as_const(type_) if "const" in node.quals else type_
        if isinstance(node, c_ast.IdentifierType):
            name = _primitive(node.names)
            return m.Named(name if name in self.header.types else _EXTRA_PRIMITIVES.get(name, name))
        if isinstance(node, c_ast.PtrDecl):
            return m.Pointer(self._type(node.type, hint), "const" in node.quals)
        if isinstance(node, c_ast.ArrayDecl):
            item = self._type(node.type, hint)
            return m.Array(item, node.dim and self._integer(node.dim, self._place(node)))
        if isinstance(node, c_ast.FuncDecl):
            return self._signature(node, hint)
        if isinstance(node, c_ast.Typename):
            return self._type(node.type, hint)
        return m.Named(self._tagged(node, hint))

    def _signature(self, node: Node, hint: str) -> m.Signature:
        result = self._type(node.type, hint)
        parameters, variadic = [], False
        for parameter in node.args.params if node.args else ():
            if isinstance(parameter, c_ast.EllipsisParam):
                variadic = True
                continue
            if isinstance(parameter, c_ast.ID):
                raise m.HeaderError(self._place(parameter), f"unknown type {parameter.name}")
            inner = parameter.type
            array = isinstance(inner, c_ast.ArrayDecl)
            type_ = self._type(inner.type if array else inner, f"{hint}.{parameter.name}")
            if array or isinstance(type_, m.Signature):
                type_ = m.Pointer(type_)
            parameters.append(m.Parameter(parameter.name or "", type_))
        if len(parameters) == 1 and self.header.resolve(parameters[0].type) == m.Named("void"):
            parameters.clear()
        return m.Signature(result, tuple(parameters), variadic)

    def _tagged(self, node: Node, hint: str) -> str:
        keyword = type(node).__name__.lower()
        key = f"{keyword} {node.name}"
        body = node.values if keyword == "enum" else node.decls
        around = self.plain.bodies.get(key)
        if around and node.name.startswith(UNTAGGED):
            key = around.key = around.key or self._new_key(keyword, hint, body)
        place = self._place(node)
        if body is not None and (first := self._defined.get(key, node)) is not node:
            kept, lost = (CGenerator().visit(each).split() for each in (first, node))
            if kept != lost:
                shadow(self.header, key, place, (w for w in lost if not w.startswith(UNTAGGED)))
        if body is None or around is None or key in self._defined:
            if key not in self.header.types:
                self.header.types[key] = (m.Enum if keyword == "enum" else m.Record)(key, place)
            return key
        self._defined[key] = node
        traits = attributes.traits(around.attributes, self._argument)
        declared: m.Record | m.Enum
        if keyword == "enum":
            declared = m.Enum(key, place, traits, self._enumerators(body))
            for base in (a for a in around.attributes if a.name == "base"):
                declared.base = self._enum_base(base.arguments, place)
        else:
            label = key.partition(" ")[2].strip("()")
            declared = m.Record(key, place, traits, self._fields(body, label), around.pack)
        self.header.types.pop(key, None)
        self.header.types[key] = declared
        return key

    def _enum_base(self, tokens: list[Token], place: m.Place) -> m.Type:
        try:
            if isinstance(cast := self.expression(tokens, "( @ ) 0"), c_ast.Cast):
                self.evaluate(cast)
                return self._type(cast.to_type, "")
        except NotConstantError:
            pass
        raise m.HeaderError(place, "an enum's underlying type must be an integer type")

    def _new_key(self, keyword: str, hint: str, body: Node) -> str:
        hint = hint or (body.enumerators[0].name if keyword == "enum" and body else "unnamed")
        key, count = f"{keyword} ({hint})", 1
        while key in self._taken:
            count += 1
            key = f"{keyword} ({hint}#{count})"
        self._taken.add(key)
        return key

    def _enumerators(self, body: Node) -> list[m.Constant]:
        members, value = [], -1
        for node in body.enumerators:
            place = self._place(node)
            value = value + 1 if node.value is None else self._integer(node.value, place)
            members.append(m.Constant(node.name, place, value))
            self.header.enumerators[node.name] = members[-1]
        return members

    def _fields(self, nodes: list[Node], owner: str) -> list[m.Field]:
        fields = []
        for node in nodes:
            place = self._place(node)
            type_, traits, _ = self._typed(node, f"{owner}.{node.name or 'anonymous'}")
            bits = node.bitsize and self._integer(node.bitsize, place)
            inner = self.header.types.get(type_.name) if isinstance(type_, m.Named) else None
            if "_Atomic" in node.quals and isinstance(self.header.tagged(type_), m.Record):
                # This can raise a struct's alignment, though never a scalar's.
                traits = replace(traits, unknown=("atomic", *traits.unknown))
            if node.name or bits is not None or (isinstance(inner, m.Record) and inner.anonymous):
                fields.append(m.Field(node.name or "", place, type_, traits, bits))
        return fields
