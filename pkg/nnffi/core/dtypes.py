"""Element types."""

from __future__ import annotations

from nnffi.core.errors import InputError


class DType(str):
    """An element type. It is its own name, so `dtype == "float32"` holds.

    `kind` is bool, int, uint, float, complex or string. `code` is the buffer format of an
    element, or for a type that has none (`standard` is false), of the bytes that store it.
    """

    kind: str
    bits: int
    itemsize: int
    code: str
    standard: bool

    @property
    def name(self) -> str:
        return str.__str__(self)

    @property
    def packed(self) -> bool:
        """Several elements share a byte, the first in its lowest bits."""
        return 0 < self.bits < 8

    def nbytes(self, count: int) -> int:
        return (count * self.bits + 7) // 8

    def __reduce__(self) -> tuple[object, ...]:
        return dtype, (self.name,)


DTYPES: dict[str, DType] = {}


def _define(kind: str, bits: int, names: str, format_: str = "") -> None:
    for name in names.split():
        new = DTYPES[name] = DType(name)
        new.kind, new.bits, new.itemsize = kind, bits, max(1, bits // 8)
        new.code, new.standard = format_ or ("H" if bits == 16 else "B"), bool(format_)


_define("bool", 8, "bool", "?")
for _bits, _format in ((2, ""), (4, ""), (8, "b"), (16, "h"), (32, "i"), (64, "q")):
    _define("int", _bits, f"int{_bits}", _format)
    _define("uint", _bits, f"uint{_bits}", _format.upper())
_define("float", 4, "float4_e2m1fn")
_define("float", 8, "float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu")
_define("float", 16, "bfloat16")
_define("float", 16, "float16", "e")
_define("float", 32, "float32", "f")
_define("float", 64, "float64", "d")
_define("complex", 64, "complex64", "Zf")
_define("complex", 128, "complex128", "Zd")
_define("string", 0, "string")

STRING, UINT8 = DTYPES["string"], DTYPES["uint8"]

_KINDS = {
    **dict.fromkeys("bhilqn", "int"),
    **dict.fromkeys("BHILQNc", "uint"),
    **dict.fromkeys("efd", "float"),
    **dict.fromkeys(("Zf", "Zd", "F", "D"), "complex"),
}


def dtype(name: object) -> DType:
    """The dtype of this name. NumPy's dtypes and scalar types are understood too."""
    key = name if isinstance(name, str) else getattr(name, "__name__", getattr(name, "name", ""))
    try:
        return DTYPES["bool" if key == "bool_" else key]
    except KeyError:
        raise InputError(f"unknown dtype {name!r}; the dtypes are {', '.join(DTYPES)}") from None


def of_buffer(format_: str, itemsize: int) -> DType | None:
    """The dtype of a buffer's elements, whatever their byte order."""
    letter = format_.lstrip("@=<>!")
    return DTYPES.get("bool" if letter == "?" else f"{_KINDS.get(letter)}{8 * itemsize}")
