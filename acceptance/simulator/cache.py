"""A prefix cache. A block is known by a hash of everything up to its end, so no hit passes the shared prefix."""

import time
from collections import OrderedDict
from dataclasses import dataclass

from acceptance.simulator.settings import Settings
from acceptance.simulator.template import PREAMBLE_TOKENS, Prompt, size

_CAPACITY = 500_000  # blocks; the least recently used go first


@dataclass
class _Block:
    used: float
    fork: bool = False  # two prompts have parted here
    tail: bytes | None = None  # the rest of the last prompt that had no further block


@dataclass(frozen=True)
class Lookup:
    hits: int
    writes: int
    keys: list[int]
    shared_blocks: int
    tail: bytes


class PrefixCache:
    def __init__(self) -> None:
        self._blocks: OrderedDict[int, _Block] = OrderedDict()

    def look_up(self, prompt: Prompt, replica: int, settings: Settings) -> Lookup:
        if settings.has("no_cache"):
            return Lookup(0, 0, [], 0, b"")
        block = 1472 if settings.has("large_cache_blocks") else settings.cache_block
        data = b"".join(part.tokens for part in prompt)
        step = block * prompt[0].tokens.itemsize
        keys, key = [], replica
        for index in range((size(prompt) - 1) // block):  # the last token is always computed afresh
            key = hash((key, data[index * step : (index + 1) * step]))
            keys.append(key)

        shared, oldest = [], time.monotonic() - settings.cache_ttl_s
        for key in keys:
            if (found := self._blocks.get(key)) is None or found.used < oldest:
                break
            shared.append(found)

        usable, tail = len(shared), data[len(keys) * step :]
        if settings.has("exact_repeat_only"):
            usable = usable if shared and usable == len(keys) and shared[-1].tail == tail else 0
        elif settings.has("checkpointed_cache"):
            while usable and not _is_checkpoint(shared[usable - 1], data, usable * step):
                usable -= 1
        hits = usable * block
        if settings.has("template_hits"):
            hits = max(hits, PREAMBLE_TOKENS)
        return Lookup(hits, max(len(keys) * block - hits, 0), keys, len(shared), tail)

    def store(self, lookup: Lookup) -> None:
        now = time.monotonic()
        for count, key in enumerate(lookup.keys, 1):
            block = self._blocks.setdefault(key, _Block(now))
            block.used = now
            block.fork |= count == lookup.shared_blocks
            if count == len(lookup.keys):
                block.tail = lookup.tail
            self._blocks.move_to_end(key)
        while len(self._blocks) > _CAPACITY:
            self._blocks.popitem(last=False)


def _is_checkpoint(block: _Block, data: bytes, offset: int) -> bool:
    """Hybrid attention can resume only where it saved its state: at a fork, or at the end of a whole prompt."""
    return block.fork or (block.tail is not None and data.startswith(block.tail, offset))
