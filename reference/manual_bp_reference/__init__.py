"""The oracles that manual_bp is checked against. They share no code with it.

autodiff      the cost in JAX, forward only, differentiated by jax.grad
differences   finite differences of any function
precise       the cost in mpmath, differentiated numerically at high precision
rounding      how far floating point may stray from the exact values
"""
