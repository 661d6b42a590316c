"""Comparing a submission with the equations, and explaining the difference. judge.py is the top."""
