"""Running a Python file in a child process, under limits."""
