"""What several features show on a terminal while they work."""

from manual_bp.terminal.progress import notice_if_slow, progress_bar

__all__ = ["notice_if_slow", "progress_bar"]
