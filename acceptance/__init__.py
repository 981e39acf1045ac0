"""Does a managed LLM endpoint keep its promises? The public surface is listed in docs/architecture.md."""

__version__ = "0.2.0"
