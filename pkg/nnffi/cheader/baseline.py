"""The stored form of canonical text.

Packing, calling conventions and the like have no spelling that both C and `ffi.cdef` accept.
So a line that starts with `//@` is for nnffi alone, and one that ends with it is for the others.
"""

import re

from nnffi.cheader.model import HeaderError, Place

FORMAT = 1
TITLE = f"/* nnffi declarations, format {FORMAT} */"
_MARK = "//@"


def for_nnffi(text: str) -> list[str]:
    return [f"{_MARK} {line}" for line in text.split("\n") if line]


def for_others(text: str) -> list[str]:
    return [f"{line} {_MARK}" for line in text.split("\n") if line]


def exact_text(text: str, path: str) -> str:
    """nnffi's reading of a saved baseline, line for line. Any other text is returned as it is."""
    title = re.search(r"^/\* nnffi declarations, format (\d+) \*/", text, re.MULTILINE)
    if not title:
        return text
    if int(title[1]) > FORMAT:
        raise HeaderError(Place(path, 1), f"baseline format {title[1]} needs a newer nnffi")
    lines = (line.strip() for line in text.split("\n"))
    return "\n".join("" if line.endswith(_MARK) else line.removeprefix(_MARK) for line in lines)
