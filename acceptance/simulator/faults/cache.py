"""What the cache holds, what it saves, and what usage says of it."""

import codecs
import re
from zlib import crc32

from msgspec.structs import replace

from acceptance.simulator.faults.switch import Fault, Quirk, streamed, unstreamed
from acceptance.simulator.model.template import PREAMBLE_TOKENS, marker
from acceptance.simulator.stages import CACHE, CACHE_BLOCK, DIALECT, PREFILL, PROMPT, RECALL, REPLICA, USAGE, Job


def _next_replica(job: Job, _: int) -> int:
    turn = job.state["turn"] = job.state.get("turn", 0) + 1
    hint = job.request.affinity or job.headers.get("x-session-affinity") or job.headers.get("x-session-id")
    return (crc32(hint.encode(errors="replace")) if hint else turn) % job.settings.replicas


def _garbled(job: Job, lines: list[str]) -> list[str]:
    """The same sentences with other figures and names."""
    shifted = (line.translate(str.maketrans("0123456789", "3456789012")) for line in lines)
    return [re.sub(r"(?<=\s)[A-Z]\w+", lambda name: codecs.encode(name[0], "rot13"), line) for line in shifted]


SWITCHES = [
    Quirk("large_cache_blocks", "Hits come in blocks of 1,472 tokens", CACHE_BLOCK.becomes(1472)),
    Quirk("checkpoint_blocks", "Hits come in blocks of 12,288 tokens", CACHE_BLOCK.becomes(12_288)),
    Quirk(
        "cache_needs_breakpoints",
        "Only a request that marks a prefix is cached",
        CACHE_BLOCK.becomes(None, when=lambda job: not job.request.marks_prefix),
    ),
    Fault("no_cache", "No hits and no speed-up", CACHE_BLOCK.becomes(None)),
    Fault(
        "hits_without_speedup",
        "Reports hits, but warm is as slow as cold",
        PREFILL.changes(lambda job, _: job.kept_tokens),
    ),
    Fault(
        "replicas_take_turns",
        "`replicas` separate caches take turns, unless an affinity hint pins one",
        REPLICA.changes(_next_replica),
    ),
    Quirk(
        "effort_misses_cache",
        "Changing the effort level misses the cache",
        PROMPT.changes(lambda job, prompt: [marker(job.request.effort, None, PREAMBLE_TOKENS), *prompt[1:]]),
    ),
    Quirk(
        "checkpointed_cache",
        "The second question on a document misses and the third hits",
        CACHE.changes(lambda _, match: replace(match, hits=match.checkpoint)),
    ),
    Fault(
        "exact_repeat_only",
        "An exact repeat hits; a new question on the same document never does",
        CACHE.changes(lambda _, match: match if match.is_repeat else replace(match, hits=0)),
    ),
    Quirk(
        "template_hits",
        "A fresh prompt hits the few dozen tokens of the chat template",
        CACHE.changes(lambda _, match: replace(match, hits=max(match.hits, PREAMBLE_TOKENS))),
    ),
    Fault(
        "wrong_warm_answers",
        "Names and figures come out wrong when most of the prompt was cached",
        RECALL.changes(_garbled, when=lambda job: job.hits > job.kept_tokens / 2),
    ),
    # What is reported
    Fault(
        "hits_exceed_prompt",
        "Warm requests report more cached tokens than prompt tokens",
        USAGE.changes(lambda job, usage: replace(usage, hits=usage.input + job.hits), when=lambda job: job.hits),
    ),
    Fault(
        "fake_hits",
        "Reports nearly a full hit on a fresh prompt",
        USAGE.changes(lambda job, usage: replace(usage, hits=max(job.hits, usage.input - 8))),
    ),
    Quirk(
        "hits_slightly_over",
        "A prompt that is all but wholly cached reports 3 hits more than its tokens",
        USAGE.changes(
            lambda _, usage: replace(usage, hits=usage.input + 3), lambda job: job.hits > job.kept_tokens - 65
        ),
    ),
    Fault("hits_zero", "Caches, but reports 0 hits", USAGE.sets(hits=0)),
    Fault("hits_null", "Caches, but reports null hits", USAGE.sets(hits=None)),
    Fault("hits_absent", "Caches, but usage has no field for hits", USAGE.sets(shows_cache=False)),
    Fault("hits_streamed_only", "Reports hits only in streams", USAGE.sets(shows_cache=False, when=unstreamed)),
    Fault("hits_unstreamed_only", "Reports hits only outside streams", USAGE.sets(shows_cache=False, when=streamed)),
    Fault("cache_writes_unreported", "Reports hits but not writes", USAGE.sets(writes=None)),
    Quirk("no_hits_field_on_miss", "A miss has no field for hits", DIALECT.sets(hits_on_miss=False)),
]
