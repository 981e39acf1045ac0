"""A simulated OpenAI-compatible host. Exports are lazy, so reading settings costs neither aiohttp nor tiktoken."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from acceptance.simulator.dialects import DIALECTS as DIALECTS
    from acceptance.simulator.process import spawn as spawn
    from acceptance.simulator.server import Simulator as Simulator
    from acceptance.simulator.settings import Settings as Settings
    from acceptance.simulator.switches import BREAKAGES as BREAKAGES
    from acceptance.simulator.switches import FAULTS as FAULTS
    from acceptance.simulator.switches import QUIRKS as QUIRKS
    from acceptance.simulator.tokenizer import count_tokens as count_tokens
    from acceptance.simulator.tokenizer import write_tokenizer as write_tokenizer
else:
    _HOMES = {
        "BREAKAGES": "switches",
        "DIALECTS": "dialects",
        "FAULTS": "switches",
        "QUIRKS": "switches",
        "Settings": "settings",
        "Simulator": "server",
        "count_tokens": "tokenizer",
        "spawn": "process",
        "write_tokenizer": "tokenizer",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
