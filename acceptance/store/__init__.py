"""Run folders: finding, locking and reading them. There is no other store."""
