"""The nightly profile: a small run that is judged together with the runs before it."""
