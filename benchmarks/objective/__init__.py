"""`mb.Objective` beside JAX, PyTorch and scikit-learn: `python -m benchmarks.objective`."""
