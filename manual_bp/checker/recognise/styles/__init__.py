"""The ways in which backprop is written. A new style is one file here, and a place in STYLES."""

from manual_bp.checker.recognise.styles.base import Style
from manual_bp.checker.recognise.styles.cs231n import Cs231n
from manual_bp.checker.recognise.styles.deeplearning_ai import DeeplearningAi
from manual_bp.checker.recognise.styles.native import Native
from manual_bp.checker.recognise.styles.ng import Ng
from manual_bp.checker.recognise.styles.nielsen import Nielsen

STYLES: tuple[type[Style], ...] = (DeeplearningAi, Nielsen, Cs231n, Ng, Native)
