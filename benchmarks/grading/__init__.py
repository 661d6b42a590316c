"""How long a class takes, and whether every student gets the right row."""
