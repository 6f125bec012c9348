"""`TensorInfo`: what a model says of one input or output."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nnffi.core.dtypes import DType

    Dimension = int | str | None
    Quantization = tuple[tuple[float, ...], tuple[int, ...], int]


class TensorInfo:
    """One input or output.

    A dimension is a size, the name of a free one, or None for a free one with no name; `shape`
    is None where even the rank is free. `kind` is "tensor", "sequence" or "map". For the last
    two, `element` describes the items or values, and a map's `dtype` is that of its keys.
    `quantization` is (scales, zero points, axis), with one scale unless they are per channel.
    """

    __slots__ = ("dtype", "element", "kind", "name", "optional", "quantization", "shape")

    def __init__(
        self,
        name: str,
        dtype: DType,
        shape: tuple[Dimension, ...] | None,
        *,
        kind: str = "tensor",
        element: TensorInfo | None = None,
        optional: bool = False,
        quantization: Quantization | None = None,
    ) -> None:
        self.name, self.dtype, self.shape = name, dtype, shape
        self.kind, self.element, self.optional = kind, element, optional
        self.quantization = quantization

    @property
    def plain(self) -> bool:
        """A tensor of numbers that is always there, so plain memory can hold it."""
        return self.kind == "tensor" and self.dtype.kind != "string" and not self.optional

    def to_dict(self) -> dict[str, object]:
        """The fields, less those that have their default values."""
        fields: dict[str, object] = {
            "name": self.name,
            "dtype": self.dtype.name,
            "shape": self.shape,
        }
        extras = {
            "kind": self.kind != "tensor" and self.kind,
            "element": self.element and self.element.to_dict(),
            "optional": self.optional,
            "quantization": self.quantization,
        }
        return fields | {key: value for key, value in extras.items() if value}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorInfo) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.name, self.dtype, self.shape))

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        return None, {name: getattr(self, name) for name in TensorInfo.__slots__}

    def __repr__(self) -> str:
        return f"TensorInfo({', '.join(f'{k}={v!r}' for k, v in self.to_dict().items())})"

    def __str__(self) -> str:
        if self.kind == "tensor":
            text = describe(self.dtype, self.shape)
        else:
            text = (
                f"sequence of {self.element}"
                if self.kind == "sequence"
                else f"map from {self.dtype} to {self.element}"
            )
        return f"optional {text}" if self.optional else text


def describe(dtype: str, shape: tuple[Dimension, ...] | None) -> str:
    if shape is None:
        return f"{dtype} of any shape"
    sizes = ", ".join("?" if size is None else str(size) for size in shape)
    return f"{dtype} of shape ({sizes}{',' * (len(shape) == 1)})"
