"""C header -> declaration model -> canonical text."""

from nnffi.cheader.canonical import canonical_text
from nnffi.cheader.model import Header, HeaderError
from nnffi.cheader.reader import read_header

__all__ = ["Header", "HeaderError", "canonical_text", "read_header"]
