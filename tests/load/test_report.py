"""The figures that come from chunks and from the engine's counters, and the decoder's short cut."""

import json
import random

import numpy as np
import pytest

from acceptance.endpoint.reply import Reply
from acceptance.endpoint.routes.chat.decoder import ChatDecoder
from acceptance.evidence import Timing, Usage
from acceptance.load.report import ChunkStats
from acceptance.load.speculation import parse_counters, speculation_between


def reply(times, tokens):
    return Reply(Timing(e2e_ms=0), token_times=list(times), usage=Usage(completion=tokens))


def test_the_peak_counts_tokens_in_any_one_second():
    chunk_stats = ChunkStats()
    chunk_stats.add(0, reply([0.805, 0.905, 1.105, 1.205], 40))  # whole seconds would split these
    chunk_stats.add(8, reply([0.5, 2], 10))
    assert chunk_stats.peak_tokens_per_s() == 40


def test_pooled_gaps_are_right_to_a_thousandth():
    gaps, chunk_stats = np.random.default_rng(0).lognormal(-4, 1, (50, 400)), ChunkStats()
    for row in gaps:
        chunk_stats.add(0, reply(np.cumsum([0, *row]), 401))
    found = chunk_stats.gaps_ms()
    assert found["count"] == gaps.size
    for name, truth in {"p50": np.median(gaps), "p99": np.quantile(gaps, 0.99), "std": gaps.std()}.items():
        assert found[name] == pytest.approx(truth * 1000, rel=0.002)
    assert ChunkStats().gaps_ms() is ChunkStats().peak_tokens_per_s() is None


def page(drafts, drafted, accepted, *positions, model="k3"):
    counts = {"drafts_total{": drafts, "draft_tokens_total{": drafted, "accepted_tokens_total{": accepted}
    counts |= {f'accepted_tokens_per_pos_total{{position="{n}",': count for n, count in enumerate(positions)}
    counts["drafts_created{"] = 1.7e9
    return "".join(f'vllm:spec_decode_num_{name}model_name="{model}"}} {count:e}\n' for name, count in counts.items())


def test_speculation_matches_a_published_run():
    before = parse_counters(page(100, 700, 90, 50, 20), "k3")
    after = parse_counters(page(7960, 55_720, 8237, 3873, 2035) + page(9, 9, 9, 9, model="other"), "k3")
    found = speculation_between(before, after)
    assert (found.acceptance_rate, round(found.acceptance_length, 2)) == (0.1481, 2.04)
    assert found.per_position == [0.4864, 0.2564]
    assert speculation_between(after, before) is speculation_between(after, after) is None


def test_the_decoders_short_cut_changes_no_reply():
    rng = random.Random(0)

    def some(usual, *others):
        return rng.choice(others) if rng.random() < 0.08 else usual

    def event():
        field = rng.choice(["content", "content", "reasoning_content", "reasoning"])
        delta = {field: some("é", "", " ", None, 7)} | some({}, {"reasoning": "r"}, {"refusal": "no"}, {"role": 1})
        choice = {"delta": delta, "finish_reason": some(None, "stop", ""), **some({}, {"usage": {"prompt_tokens": 2}})}
        chunk = {"id": some("a", "b", "", 1), "model": some("m", "n"), "choices": some([choice], [], [choice] * 2)}
        chunk |= some({}, {"object": "error"}, {"usage": {"completion_tokens": 3}}, {"system_fingerprint": "f"})
        text = json.dumps(chunk, indent=some(None, 1)).encode()
        return some(b"data: ", b"data:", b": ") + text + some(b"\n\n", b"\n", b"\r\n\r\n", b"")

    for _ in range(300):
        reads, replies = [event() for _ in range(12)], []
        for keep_objects in (False, True):  # keeping them takes the long way
            decoder = ChatDecoder(True, 100, keep_objects)
            decoder.head(200, {}, 0)
            for at, data in enumerate(reads):
                decoder.feed(data, at)
            replies.append(vars(decoder.end(99)) | {"objects": []})
        assert replies[0] == replies[1]
