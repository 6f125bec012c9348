"""What tests and benchmarks share: downloads, other interpreters, model writers."""
