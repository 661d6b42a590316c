"""manual-bp check on planted faults, beside four gradient checkers."""
