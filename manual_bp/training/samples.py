"""Data to train on when there is no file."""

import numpy as np

from manual_bp.files import Data
from manual_bp.gates import TRUTH_TABLE


def xor() -> Data:
    X = np.array(TRUTH_TABLE)
    return Data(X, X[:, 0] ^ X[:, 1])


def digits() -> Data:
    """1,797 handwritten digits of 8 × 8 pixels, by Alpaydin and Kaynak, from scikit-learn."""
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    return Data(X, y)


SAMPLES = {"xor": xor, "digits": digits}
