"""nnffi beside each official binding, interleaved in one run: `python -m benchmarks --help`."""
