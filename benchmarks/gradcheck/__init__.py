"""check_gradient beside other gradient checkers: `python -m benchmarks.gradcheck`."""
