"""One folder for each API by which the host is spoken to."""
