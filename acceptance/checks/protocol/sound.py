"""Was any reply of the whole run unusable? The rules are in endpoint/soundness.py."""

from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import Any

from acceptance.checks.clause import built_in_exchanges, unanswered
from acceptance.checks.contract import Contract
from acceptance.checks.copies.ability import is_weak
from acceptance.checks.copies.results import Copied
from acceptance.checks.copies.script import sending
from acceptance.checks.protocol import fidelity
from acceptance.checks.protocol.judge import answers_elsewhere, is_timed
from acceptance.checks.tools import arguments
from acceptance.checks.tools.probe import ORDER_TOOL
from acceptance.endpoint.conversation import Conversation, User
from acceptance.endpoint.dialects import RAW_MARKERS
from acceptance.evidence import Evidence, Exchange
from acceptance.findings import Outcome
from acceptance.statistics import p_lower_rate
from acceptance.words import percent, spoken

_FEWEST = 10
_CUT = "cut"
_HOSTS_ALONE = (
    "replayed",
    "nameless_call",
    "call_missing",
    "text_after_finish",
    _CUT,
)  # a very weak model can cause the others
_TELLING = 0.05  # the p-value at which a shared condition is worth naming
_SURFACES = {surface.probe: surface for surface in (fidelity.SURFACE, arguments.CALLS, arguments.ANSWERS)}
_WRONG_IF = {
    "replayed": "os.environ['NUMBER'] not in answer + str(calls)",
    "collapsed": "re.search(r'(?s)(.{1,24}?)\\1{15}', reasoning + answer)",
    "looping": "any(re.search(r'(?s)(.{1,200}?)\\1{5}', text[-1200:]) for text in (reasoning, answer) if text[400:])",
    "empty_reply": "not (answer.strip() or calls or reasoning)",
    "answer_in_reasoning": "not (answer.strip() or calls or finish == 'length')",
    "raw_markers": "re.search(expected, reasoning + answer + str(calls))",
    "broken_characters": "chr(0xFFFD) in reasoning + answer + str(calls)",
    "cut_call": "finish != 'length' and None in [json.loads(call['arguments']) for call in calls]",
    "nameless_call": "not all(call['name'] for call in calls)",
    "call_missing": "finish == 'tool_calls' and not calls",
    "text_after_finish": "late",
    _CUT: "not finish",
}


def _flaw(exchange: Exchange) -> str | None:
    return _CUT if exchange.failure == "unfinished" and not answers_elsewhere(exchange) else exchange.flaw


def judge_sound(evidence: Evidence, _: Contract) -> Outcome:
    asked = built_in_exchanges(evidence)
    replies = [exchange for exchange in asked if exchange.ok or _flaw(exchange)]
    kinds = Counter(filter(None, map(_flaw, replies)))
    figures: dict[str, Any] = {"replies": len(replies), "unsound": kinds.total(), "by_kind": dict(kinds)}
    if not kinds:
        if len(replies) < _FEWEST or len({exchange.stream for exchange in replies}) < 2:
            return unanswered(asked)
        summary = f"All {len(replies):,} replies of the run could be used by an application."
        return Outcome("pass", f"{len(replies):,} sound", summary, replies[:2], figures=figures)
    weak = is_weak(evidence)
    # Even a good model loops once in a while.
    blamed = [k for k, n in kinds.most_common() if k in _HOSTS_ALONE or not (weak or (k, n) == ("looping", 1))]
    kind = (blamed or [*kinds])[0]
    bad = [exchange for exchange in replies if _flaw(exchange) == kind]
    measured = f"{kinds.total():,} of {len(replies):,} unsound"
    what = bad[0].ending.rpartition(" (HTTP")[0]
    summary = f"{len(bad):,} of {len(replies):,} requests ({percent(len(bad) / len(replies))}) got {what}."
    summary += _shared(bad, replies)
    notes = [f"Also {spoken(other)}: {count:,}." for other, count in kinds.items() if other != kind]
    if blamed:
        return Outcome("fail", measured, summary, bad, kind, notes, figures)
    why = "The model is too weak to copy plain text, so it may be the cause." if weak else "That may be the model's."
    return Outcome("inconclusive", measured, f"{summary} {why}", bad, "weak_model" if weak else "noise", notes, figures)


def _conditions(exchange: Exchange, shortest_bad: int) -> Iterator[str]:
    yield exchange.mode
    yield "cached" if 2 * (exchange.usage.cached or 0) > exchange.prompt_size else "cold"
    yield from ["under load"] * is_timed(exchange)
    yield from ["with a tool call"] * bool(exchange.tool_calls)
    yield from [f"on prompts of {shortest_bad:,} tokens or more"] * (exchange.prompt_size >= shortest_bad)


def _shared(bad: list[Exchange], replies: list[Exchange]) -> str:
    """The conditions that all the bad replies met, each only if it still sets them apart from the others."""
    shortest = min(exchange.prompt_size for exchange in bad)
    met = {exchange.id: set(_conditions(exchange, shortest)) for exchange in replies}
    common = [name for name in _conditions(bad[0], shortest) if all(name in met[exchange.id] for exchange in bad)]
    named: list[str] = []
    alike = replies
    for name in sorted(common, key=lambda name: sum(name in each for each in met.values())):
        within = [exchange for exchange in alike if name in met[exchange.id]]
        if p_lower_rate(0, len(alike) - len(within), len(bad), len(within)) <= _TELLING:
            named, alike = [*named, name], within
    if not named:
        return " They share no mode, length, cache state or load."
    return f" All were {' and '.join(named)}, where the rate was {percent(len(bad) / len(alike))}."


def script_values(cited: Exchange) -> dict[str, Any]:
    if (surface := _SURFACES.get(cited.probe)) and (copied := cited.read(Copied)).case and cited.flaw != "replayed":
        conversation, filler = surface.build(copied.case, Random(copied.seed)).conversation, 0
    elif cited.tool_calls or cited.flaw == "call_missing":
        conversation, filler = Conversation([User("Look up order $1.")], tools=[ORDER_TOOL]), 0
    else:
        conversation = Conversation([User("$1 is the locker number of Corvane.\n\nWhat is Corvane's locker number?")])
        filler = cited.prompt_size // 8
    values = sending(conversation, cited, _WRONG_IF[_flaw(cited) or ""], RAW_MARKERS.pattern)
    return values | {"filler_sentences": filler, "tries": 5 if filler > 10_000 else 60, "enough": 1}
