"""A buyer's project folder: what `acceptance init` lays out, and where its contract is found."""
