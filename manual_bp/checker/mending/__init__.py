"""Finding a small edit after which the program passes.

context       a suspect statement, and the values in reach of it
expressions   edits within a line
statements    edits that move, indent or add lines
search        tries them, the likeliest first
"""
