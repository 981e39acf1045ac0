"""Each clause over time."""
