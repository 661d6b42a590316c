from functools import cache

from manual_bp import proofs


@cache
def results():
    """Every theorem's result, worked out once for all the tests that need them."""
    return proofs.prove(proofs.theorems())
