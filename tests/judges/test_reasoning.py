from tests.judges.records import CUT_OFF, DOWN, MODES, REFUSED, asked, cases, finding, some, verdict


def reply(probe, step, markers=False, words=10, **fields):
    return asked(probe, step, {"markers": markers, "words": words}, **{"reasoning_chars": 200} | fields)


def replies(number=0, **change):
    """26 in each mode, with a change to some of the streamed ones."""
    return [reply("channels", "whole", **fields) for fields in some(number, change, of=26) + [{"stream": False}] * 26]


def cut(**fields):
    return reply("cut_off", "cut", **CUT_OFF | {"completion": 100} | fields)


AT_ONCE = {"reasoning_chars": 0, "reasoning": 0}


@cases(
    ("apart", "pass", [replies(), cut()]),
    ("markers in one answer", "fail:reasoning_in_content", replies(1, markers=True)),
    ("markers when cut off", "fail:reasoning_in_content", [replies(), cut(markers=True)]),
    ("reasoning as the answer when cut off", "fail:reasoning_in_content", [replies(), cut(reasoning_chars=0)]),
    ("one empty answer", "fail:answer_missing", replies(1, answer_chars=0)),
    ("one without reasoning", "fail:reasoning_missing", replies(1, reasoning_chars=0)),
    ("usage says it answered at once", "pass", replies(1, answer_chars=48, **AT_ONCE)),
    ("but the answer is too long for that", "fail:reasoning_missing", replies(1, answer_chars=49, **AT_ONCE)),
    ("a whole mode answers at once", "fail:reasoning_missing", replies(26, **AT_ONCE)),
    ("7 failed", "pass", replies(7, **DOWN)),
    ("8 failed", "inconclusive:server_error", replies(8, **DOWN)),
    ("8 were cut off", "inconclusive:output_budget", replies(8, **CUT_OFF)),
)
def test_returned(expected, record):
    assert verdict("reasoning.returned", record) == expected


BOUND = [cut(stream=stream) for stream in MODES]


@cases(
    ("markers past the limit", "pass", [BOUND, cut(completion=104)]),
    ("output past it", "fail:limit_ignored", [BOUND, cut(completion=105)]),
    ("reasoning past it", "fail:limit_ignored", [BOUND, cut(reasoning=105)]),
    ("words past it, whatever usage says", "fail:limit_ignored", [BOUND, cut(words=105)]),
    ("one stops just at the limit", "pass", [BOUND, cut(finish_reason="stop")]),
    ("two do", "fail:wrong_finish_reason", [BOUND, cut(finish_reason="stop"), cut(finish_reason="stop")]),
    (
        "never met in one mode",
        "inconclusive:short_replies",
        [cut(), cut(stream=False, finish_reason="stop", completion=99)],
    ),
    ("one mode failed", "inconclusive:server_error", [cut(), cut(stream=False, **DOWN)]),
)
def test_budget(expected, record):
    assert verdict("reasoning.budget", record) == expected


def passed_back(step, shape="turns", field="reasoning_content", returned=False, made_up=False, **fields):
    """The reasoning is 405 characters long, so it must add at least 40 tokens to the stub's 100."""
    facts = {"shape": shape, "field": field, "chars": 405, "returned": returned, "made_up": made_up}
    return asked("round_trip", step, facts, **{"prompt": 100 if step == "stub" else 140} | fields)


def trips(across_turns=None, **planted):
    return [
        [
            passed_back("stub", shape, stream=stream),
            passed_back("unchanged", shape, stream=stream, **planted),
            passed_back("planted", shape, stream=stream, **planted | (changes or {})),
        ]
        for shape, changes in (("tool_loop", None), ("turns", across_turns))
        for stream in MODES
    ]


@cases(
    ("the count rises", "pass", trips()),
    ("it rises too little", "fail:reasoning_dropped", trips(prompt=139)),
    ("dropped once", "fail:reasoning_dropped", [trips(), passed_back("planted", prompt=100)]),
    ("dropped across turns", "fail:reasoning_dropped", trips({"prompt": 100})),
    ("uncounted, but the fact comes back", "pass", trips(prompt=100, returned=True)),
    ("no counts and no fact", "inconclusive:usage", trips(prompt=None)),
    ("refused", "fail:reasoning_refused", trips(REFUSED)),
    ("it breaks the server", "fail:reasoning_refused", trips(DOWN)),
    ("a call that the suite wrote is refused", "inconclusive:refused", trips(made_up=True, **REFUSED)),
    ("nothing to pass back", "inconclusive:reasoning_missing", trips(field=None)),
)
def test_round_trip(expected, record):
    assert verdict("reasoning.round_trip", record) == expected


def test_older_reasoning_may_be_dropped_if_the_contract_says_so():
    assert verdict("reasoning.round_trip", trips({"prompt": 100}), reasoning={"keep": "tool_turns"}) == "pass"


EFFORTS = {"efforts": ["low", "max"]}


def level(effort, chars, number=10, spread=1, **fields):
    lengths = [chars and chars + spread * (2 * n - number + 1) for n in range(number)]  # their median is `chars`
    return [asked("effort", "puzzle", effort=effort, reasoning_chars=length, **fields) for length in lengths]


def levels(low, high, **fields):
    return [level("low", low, **fields), level("max", high, **fields)]


@cases(
    ("a fifth more", "pass", levels(1000, 1200)),
    ("surely more, but under a fifth", "inconclusive:noise", levels(1000, 1199)),
    ("the lowest does not reason", "pass", levels(0, 1000)),
    ("too few to prove more", "inconclusive:noise", levels(1000, 5000, number=5)),
    ("more, within the noise", "inconclusive:noise", levels(1000, 1300, spread=100)),
    ("alike", "fail:levels_alike", levels(1000, 1000)),
    ("the wrong way round", "fail:levels_alike", levels(2000, 1000)),
    ("too few to prove alike", "inconclusive:noise", levels(1000, 1000, number=5)),
    ("alike, within the noise", "inconclusive:noise", levels(1000, 1000, spread=60)),
    ("as noisy, but 30 of each", "fail:levels_alike", levels(1000, 1000, spread=18, number=30)),
    ("only usage differs", "fail:levels_alike", [level("low", 1000, reasoning=250), level("max", 1000, reasoning=900)]),
    ("hidden, so usage decides", "pass", [level("low", 0, reasoning=250), level("max", 0, reasoning=900)]),
    (
        "4 of the lowest met the limit",
        "fail:levels_alike",
        [levels(1000, 1000, number=6), levels(1000, 1000, number=4, **CUT_OFF)],
    ),
    ("half did", "inconclusive:output_budget", [levels(1000, 1000, number=5), levels(1000, 1000, number=5, **CUT_OFF)]),
    ("a level is refused", "fail:level_refused", [level("low", 1000), level("max", 0, 1, **REFUSED)]),
    ("a level fails", "inconclusive:server_error", [level("low", 1000), level("max", 0, **DOWN)]),
)
def test_effort(expected, record):
    assert verdict("reasoning.effort", record, reasoning=EFFORTS) == expected


def test_the_default_level_is_the_nearest_by_ratio():
    record = [levels(100, 1000), level(None, 400)]
    assert finding("reasoning.effort", record, reasoning=EFFORTS).figures["default_level"] == "max"
