"""A prefix cache. A block is known by a hash of everything up to its end, so no hit passes the shared prefix."""

import time
from collections import OrderedDict

from msgspec import Struct

from acceptance.simulator.stages import CACHE, CACHE_BLOCK, REPLICA, CacheMatch, Job

_CAPACITY = 500_000  # blocks; the least recently used go first


class _Block(Struct, gc=False):
    used: float
    fork: bool = False  # two prompts have parted here
    tail: bytes | None = None  # the rest of the last prompt that had no further block


class Lookup(Struct, frozen=True):
    keys: list[int]
    shared_blocks: int
    tail: bytes


class PrefixCache:
    def __init__(self) -> None:
        self._blocks: OrderedDict[int, _Block] = OrderedDict()

    def look_up(self, job: Job) -> Lookup:
        """Sets the job's hits and writes, and returns what to store once its prefill is done."""
        replica, block = REPLICA.apply(job, 0), CACHE_BLOCK.apply(job, job.settings.cache_block)
        if block is None:
            return Lookup([], 0, b"")
        data = b"".join(part.tokens for part in job.prompt)
        step = block * job.prompt[0].tokens.itemsize
        keys, key = [], replica
        for index in range((job.kept_tokens - 1) // block):  # the last token is always computed afresh
            key = hash((key, data[index * step : (index + 1) * step]))
            keys.append(key)

        shared, oldest = [], time.monotonic() - job.settings.cache_ttl_s
        for key in keys:
            if (found := self._blocks.get(key)) is None or found.used < oldest:
                break
            shared.append(found)

        resumable, tail = len(shared), data[len(keys) * step :]
        while resumable and not _is_checkpoint(shared[resumable - 1], data, resumable * step):
            resumable -= 1
        is_repeat = 0 < len(shared) == len(keys) and shared[-1].tail == tail
        job.hits = CACHE.apply(job, CacheMatch(len(shared) * block, is_repeat, resumable * block)).hits
        job.writes = max(len(keys) * block - job.hits, 0)
        return Lookup(keys, len(shared), tail)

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
