"""Training a network on raw data, with the hand-written gradient."""

from manual_bp.training.fitting import train

__all__ = ["train"]
