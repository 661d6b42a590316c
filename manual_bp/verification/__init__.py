"""Our backprop against the oracles. `manual-bp verify` and the tests share all of it."""
