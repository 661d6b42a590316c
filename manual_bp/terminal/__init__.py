"""What several features show on a terminal."""

from manual_bp.terminal.progress import progress_bar
from manual_bp.terminal.tables import columns

__all__ = ["columns", "progress_bar"]
