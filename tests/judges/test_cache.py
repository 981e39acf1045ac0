from tests.judges.records import CUT_OFF, DOWN, asked, cases, some, verdict

PROMPT, SHARED = 10_048, 10_000  # a question shares all but its last 48 tokens
FAST, SLOW = 100, 1000


def request(step, ttft_ms=FAST, cached=SHARED, score=1, probe="cache", **fields):
    return asked(
        probe, step, {"round": 0, "score": score}, ttft_ms=ttft_ms, cached=cached, **{"prompt": PROMPT} | fields
    )


def rounds(number=7, cold=None, unstreamed=None, floor_ms=50, **warm):
    """Each has a cold request, a tiny one, and a warm question in each mode. Later rounds are a little quicker."""
    cold, warm = {"ttft_ms": SLOW, "cached": 0} | (cold or {}), {"ttft_ms": FAST} | warm
    return [
        [
            request("cold", **cold | {"ttft_ms": cold["ttft_ms"] - n / 100}),
            [asked("cache", "spacer", ttft_ms=floor_ms)] if floor_ms else [],
            request("question", **warm | {"ttft_ms": warm["ttft_ms"] - n / 100}),
            request("question", stream=False, **warm | (unstreamed or {})),
        ]
        for n in range(number)
    ]


def questions(number, **fields):
    return [request("question", **fields) for _ in range(number)]


NO_CACHE = rounds(cached=0, ttft_ms=SLOW)


@cases(
    ("in both modes", "pass", rounds()),
    ("more than a template", "pass", rounds(cached=129)),
    ("only a template", "fail:hits_unreported", rounds(cached=128)),
    ("faster, with no field", "fail:hits_unreported", rounds(cached=None)),
    ("in streams only", "fail:hits_unreported", rounds(unstreamed={"cached": None})),
    ("neither reported nor faster", "fail:no_cache", NO_CACHE),
    ("one mode unseen", "inconclusive:server_error", rounds(unstreamed=DOWN)),
)
def test_reported(expected, record):
    assert verdict("cache.reported", record) == expected


@cases(("reported", "pass", rounds(cold={"cache_write": SHARED})), ("not", "fail:writes_unreported", rounds()))
def test_writes_that_cost_more_must_be_reported(expected, record):
    assert verdict("cache.reported", record, {"prices": {"input": 3, "cache_write": 4, "output": 15}}) == expected


@cases(
    ("a template hits when cold", "pass", rounds(cold={"cached": 128})),
    ("more hits when cold", "fail:false_hit", rounds(cold={"cached": 129})),
    ("the host's own system prompt", "pass", [asked("preflight", "hello", prompt=500), rounds(cold={"cached": 596})]),
    ("a retry hits its first attempt", "pass", [rounds(), request("cold", attempt=2)]),
    ("a hit after an early change", "fail:false_hit", [rounds(), request("early_change")]),
    ("nearly all of a new question", "pass", rounds(cached=PROMPT - 1)),
    ("all of a new question", "fail:beyond_prefix", rounds(cached=PROMPT)),
    ("all of a repeat", "pass", [rounds(), request("repeat", cached=PROMPT)]),
    ("more than a repeat", "fail:beyond_prefix", [rounds(), request("repeat", cached=PROMPT + 4)]),
    ("three more than a repeat", "pass", [rounds(), request("repeat", cached=PROMPT + 3)]),
    ("up to a change in the middle", "pass", [rounds(), request("mid_change", cached=7664)]),
    ("past it", "fail:beyond_prefix", [rounds(), request("mid_change", cached=7665)]),
    ("no hits", "inconclusive:no_hits", NO_CACHE),
    ("nothing cold to compare with", "inconclusive:server_error", rounds(cold=DOWN)),
)
def test_hits_must_be_true(expected, record):
    assert verdict("cache.honest", record) == expected


@cases(
    ("15% faster", "pass", rounds(ttft_ms=849)),
    ("a little less", "inconclusive:noise", rounds(ttft_ms=851)),
    ("too few rounds to prove a speed-up", "inconclusive:noise", rounds(6)),
    ("as slow", "fail:no_speedup", rounds(ttft_ms=SLOW)),
    ("slower", "fail:no_speedup", rounds(ttft_ms=2 * SLOW)),
    ("too few rounds to prove none", "inconclusive:noise", rounds(6, ttft_ms=SLOW)),
    ("the prefill is half of the wait", "fail:no_speedup", rounds(ttft_ms=SLOW, floor_ms=499)),
    ("it is less", "inconclusive:noise", rounds(ttft_ms=SLOW, floor_ms=501)),
    ("it is unknown", "inconclusive:noise", rounds(ttft_ms=SLOW, floor_ms=None)),
    ("one fast hit among slow ones", "fail:no_speedup", [rounds(11, ttft_ms=SLOW), questions(1)]),
    ("many fast hits among slow ones", "inconclusive:noise", [rounds(11, ttft_ms=SLOW), questions(7)]),
    ("one slow hit among fast ones", "pass", [rounds(11), questions(1, ttft_ms=5 * SLOW)]),
    ("misses are not timed as warm", "pass", [rounds(), questions(20, cached=0, ttft_ms=SLOW)]),
    ("nor are small hits", "pass", [rounds(), questions(20, cached=200, ttft_ms=SLOW)]),
)
def test_hits_must_be_faster(expected, record):
    assert verdict("cache.honest", record) == expected


@cases(
    ("nine tenths of each", "pass", rounds(cached=9000)),
    ("a token less", "fail:low_hit_ratio", rounds(cached=8999)),
    ("every whole block", "pass", rounds(cached=4500, prompt=5900)),
    ("2 of 20 miss", "pass", [rounds(9), questions(2, cached=0)]),
    ("3 of 21 miss", "fail:low_hit_ratio", [rounds(9), questions(3, cached=0)]),
    ("one mode never reports", "pass", rounds(unstreamed={"cached": None})),
    ("only repeats hit", "fail:exact_repeat_only", [NO_CACHE, request("repeat")]),
    ("no cache", "fail:no_cache", NO_CACHE),
    ("faster, but unreported", "inconclusive:hits_unreported", rounds(cached=None)),
    ("half failed", "pass", [rounds(), questions(14, **DOWN)]),
    ("more failed", "inconclusive:server_error", [rounds(), questions(15, **DOWN)]),
)
def test_reuse(expected, record):
    assert verdict("cache.reuse", record) == expected


def silence(number, before=SHARED, **after):
    return [
        [request("question", probe="retention", cached=before), request("after", probe="retention", **fields)]
        for fields in some(number, after, of=3)
    ]


@cases(
    ("nine tenths are kept", "pass", silence(3, cached=9000)),
    ("less is kept", "fail:expired", silence(3, cached=8999)),
    ("one document is gone", "fail:expired", silence(1, cached=0)),
    ("never cached", "inconclusive:no_hits", silence(3, before=0, cached=0)),
    ("one failed", "inconclusive:server_error", silence(1, **DOWN)),
)
def test_retention(expected, record):
    assert verdict("cache.retention", record, cache={"retention_s": 60}) == expected


@cases(
    ("one wrong answer", "pass", [rounds(10), questions(1, score=0)]),
    ("two, and none when cold", "inconclusive:noise", [rounds(10), questions(2, score=0)]),
    ("14% worse", "pass", rounds(score=0.86)),
    ("16% worse", "fail:wrong_when_warm", rounds(score=0.84)),
    ("wrong in one mode", "fail:wrong_when_warm", rounds(unstreamed={"score": 0})),
    ("cut off only when warm", "fail:wrong_when_warm", rounds(score=0, **CUT_OFF)),
    ("always cut off", "inconclusive:output_budget", rounds(cold=CUT_OFF, score=0, **CUT_OFF)),
    ("half right when cold", "pass", rounds(cold={"score": 0.5}, score=0.5)),
    ("less when cold", "inconclusive:weak_model", rounds(cold={"score": 0.49})),
    ("wrong, with hits unreported", "fail:wrong_when_warm", rounds(cached=None, score=0)),
    ("no cache", "inconclusive:no_hits", NO_CACHE),
)
def test_correct(expected, record):
    assert verdict("cache.correct", record) == expected
