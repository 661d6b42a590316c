"""Networks, models and the validated functions that call the equations. Needs only NumPy."""
