"""Find, install and open the shared library of a runtime."""
