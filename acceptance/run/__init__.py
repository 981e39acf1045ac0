"""A run's life, without pytest: load, plan, preflight, probe, judge, resume, verify."""
