"""Official packages' names over nnffi's adapters."""
