"""Logic gates as networks, to be read through `predict` (E10).

>>> from manual_bp import predict
>>> predict(XOR, TRUTH_TABLE)
array([0, 1, 1, 0])
"""

import numpy as np

from manual_bp.core.functions import forward
from manual_bp.core.network import Network
from manual_bp.primitives import Array

TRUTH_TABLE = ((0, 0), (0, 1), (1, 0), (1, 1))

AND = Network([[[-1.5, 1, 1]]])
OR = Network([[[-0.5, 1, 1]]])
NOT = Network([[[0.5, -1]]])


def chained_xor(sharpness: float = 1) -> Array:
    """(NOT x₁ AND x₂) OR (x₁ AND NOT x₂) on the truth table, with no threshold between the gates.

    A gate answers only a little above or below ½, where the next expects 0 or 1, so the chain
    says 1 to everything. Multiplying every weight by a `sharpness` of 20 cures that.

    >>> chained_xor().round(2), chained_xor(20).round(2)
    (array([0.52, 0.57, 0.57, 0.61]), array([0., 1., 1., 0.]))
    """

    def gate(net: Network, *inputs: Array) -> Array:
        return forward(Network([sharpness * net.thetas[0]]), np.column_stack(inputs))[:, 0]

    x1, x2 = np.transpose(TRUTH_TABLE)
    return gate(OR, gate(AND, gate(NOT, x1), x2), gate(AND, x1, gate(NOT, x2)))


def xor(sharpness: float = 20) -> Network:
    """The same formula as one 2-2-1 network. NOT of a bit is 1 − x, which folds into AND."""
    bias, w1, w2 = AND.thetas[0][0]
    hidden = np.array([[bias + w1, -w1, w2], [bias + w2, w1, -w2]])
    return Network([sharpness * hidden, sharpness * OR.thetas[0]])


XOR = xor()
