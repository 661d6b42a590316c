"""Machine code, written through llvmlite. It knows matrices and tasks, but nothing of networks."""
