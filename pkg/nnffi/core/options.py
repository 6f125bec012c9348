"""Python option values as the text that runtimes and plugins parse."""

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
    for key in options:
        if not isinstance(key, str) or not key or "\0" in key:
            raise OptionError(f"an option's name is text, got {key!r}")
    return {key: option_text(key, options[key]) for key in options}


def option_text(key: str, value: Any) -> str:
    """Booleans become 1 and 0, and a list has commas between its items."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, (list, tuple)):
        parts = [option_text(key, item) for item in value]
        if any("," in part for part in parts):
            raise OptionError(f"an item of option {key!r} cannot hold a comma, got {value!r}")
        return ",".join(parts)
    if isinstance(value, (int, float)):
        return str(int(value) if isinstance(value, int) or value.is_integer() else value)
    if isinstance(value, (str, os.PathLike)) and "\0" not in os.fsdecode(value):
        return os.fsdecode(value)
    raise OptionError(
        f"option {key!r} takes text, a number, a boolean, a path or a list, got {value!r}"
    )
