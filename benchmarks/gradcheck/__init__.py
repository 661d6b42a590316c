"""check_layer and check_gradient beside other gradient checkers. See README.md."""
