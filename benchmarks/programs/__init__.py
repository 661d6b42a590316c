"""`manual-bp check` on public programs, on faults planted in them, and on large runs."""
