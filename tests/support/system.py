"""Programs and files that come from the system's packages."""

import os
import shutil

from nnffi.libraries.shims import missing_packages


def need(what, packages):
    """The path of a program, or of an absolute file name. In a test, a missing one is a skip."""
    found = what if os.path.isabs(what) and os.path.exists(what) else shutil.which(what)
    if not found:
        raise missing_packages(what, packages)
    return found
