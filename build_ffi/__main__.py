"""`python -m build_ffi` makes the checkout importable with PYTHONPATH=pkg."""

from build_ffi.modules import FOLDERS, ROOT, builder

for folder in FOLDERS:
    builder(folder).compile(str(ROOT / "pkg"))
link = ROOT / "pkg" / "nnffi" / "headers"
if not link.is_symlink():
    link.symlink_to("../../headers")
