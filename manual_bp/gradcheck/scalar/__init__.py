"""A scalar function against its claimed gradient.

From the top down: check.py runs it, blocks.py judges one array of x, and steps.py one line
through it. nearby.py looks around x where x itself settles nothing. diagnosis.py and patterns.py
explain a wrong block.
"""
