"""Python option values as the text that ONNX Runtime parses."""

from __future__ import annotations

import os

from nnffi.core.errors import OptionError
from nnffi.core.ports import is_mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def option_texts(options: Any) -> dict[str, str]:
    if not is_mapping(options):
        raise OptionError(f"expected a mapping of options, got {options!r}")
    return {key: _option_text(key, options[key]) for key in options}


def _option_text(key: object, value: Any) -> str:
    if not isinstance(key, str) or not key:
        raise OptionError(f"an option's name is text, got {key!r}")
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, (int, float)):
        return str(int(value) if isinstance(value, int) or value.is_integer() else value)
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    raise OptionError(f"option {key!r} takes text, a number, a boolean or a path, got {value!r}")
