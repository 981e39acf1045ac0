"""A simulated LLM host. Importing it costs neither aiohttp nor tiktoken, since every contract reads its settings."""

from typing import TYPE_CHECKING

from acceptance.simulator.catalogue import BREAKAGES, FAULTS, QUIRKS
from acceptance.simulator.fronts.chat.dialects import DIALECTS
from acceptance.simulator.model.tokenizer import count_tokens, write_tokenizer
from acceptance.simulator.process import spawn
from acceptance.simulator.settings import Settings

__all__ = [
    "BREAKAGES",
    "DIALECTS",
    "FAULTS",
    "QUIRKS",
    "Settings",
    "Simulator",
    "count_tokens",
    "spawn",
    "write_tokenizer",
]

if TYPE_CHECKING:
    from acceptance.simulator.server import Simulator
else:

    def __getattr__(name):
        if name != "Simulator":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from acceptance.simulator.server import Simulator

        return Simulator
