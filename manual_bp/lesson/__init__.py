"""The lesson, and exercises with their keys.

page.py and handouts.py write the documents. An example.py goes through equations.py in
calculation.py, which records its arithmetic.py; walkthrough.py sets that out as steps, and the
page's scripts replay it. Only page.py loads SymPy and Matplotlib.
"""
