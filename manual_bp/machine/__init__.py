"""The cores and memory that this process may use: in a container, less than the machine has."""

from manual_bp.machine.limits import cores, free_memory

__all__ = ["cores", "free_memory"]
