"""Reading the functions of a file, without running the rest of it."""
