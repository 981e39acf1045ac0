"""`acceptance bench`: sweeps of load, their tables and their page."""
