"""The cffi modules that the build generates from `headers/`."""
