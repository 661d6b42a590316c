"""A layer's backward pass against its forward pass.

check.py runs it. given.py picks an adapter to call the user's code: pairs.py (with signatures.py),
objects.py (with parameters.py) or frameworks.py. snapshot.py and draws.py make those calls
repeatable, projection.py makes a scalar function of them, and behaviour.py tests what one gradient
cannot show.
"""
