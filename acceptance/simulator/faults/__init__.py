"""Faults, quirks and breakages that act on every front, by subject."""
