"""Comparing numbers, and explaining them. Nothing here runs in a submission's process."""
