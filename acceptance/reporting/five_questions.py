"""The five questions that a buyer of long-document inference puts to a host, answered from the specification."""

from collections.abc import Iterator
from typing import Any

from acceptance.checks.cost.judge import dollars
from acceptance.findings import Verdict
from acceptance.reporting.words import number, percent, spoken

_Measured = dict[str, Any]
_CUT_PLACES = {"truncated_start": "its start", "truncated_middle": "its middle", "truncated_end": "its end"}


def five_answers(measured: _Measured, verdict: Verdict) -> list[dict[str, str]]:
    answers = {
        "What context length is served, and what happens past it?": _context(measured, verdict),
        "Is prefix caching on, and how is state retained?": _caching(measured["cache"], verdict),
        "How are cache hits billed and reported?": _billing(measured, verdict),
        "Which engine and hardware run the model?": _engine(measured["deployment"]),
        "How are reasoning tokens budgeted?": _reasoning(measured["reasoning"], verdict),
    }
    return [{"question": question, "answer": " ".join(sentences)} for question, sentences in answers.items()]


def _say(verdict: Verdict, clause: str, subject: str, kept: str, broken: str | None = None) -> str:
    """`kept` is said only of a pass. A failure speaks for itself, unless `broken` is plainer."""
    finding = verdict.finding(clause)
    if finding is None or finding.status == "not_run":
        return f"{subject} was not tested."
    if carried := finding.figures.get("carried"):
        return f"{subject} was last tested in run {carried['run']}, with the result {spoken(finding.status)}."
    if finding.status == "inconclusive":
        return f"{subject} was not settled."
    return kept if finding.status == "pass" else broken or finding.summary


def _context(measured: _Measured, verdict: Verdict) -> Iterator[str]:
    context, behaviour = measured["context"], measured["overflow"]["behaviour"] or ""
    verified, promised = number(context["verified_tokens"]), number(context["promised_tokens"])
    yield _say(verdict, "context.served", "The window", f"{verified} of the promised {promised} tokens were verified.")
    if context["advertised_tokens"]:
        yield f"The host advertises {context['advertised_tokens']:,}."
    if context["recall"] is not None:
        yield f"{percent(context['recall'])} of the facts planted through a full window came back."
    sessions = f"{context['peak_concurrent_sessions']} sessions of {number(context['session_tokens'])} tokens"
    yield _say(verdict, "context.sessions", "Holding several long sessions", f"{sessions} were held at once.")
    cut = (
        f"A prompt past the limit silently loses {_CUT_PLACES.get(behaviour, 'a part')}, and is answered all the same."
    )
    refused = "A prompt past the limit is refused with an error, and not shortened."
    yield _say(verdict, "overflow.rejected", "Overflow", refused, cut if behaviour.startswith("truncated") else None)


def _caching(cache: _Measured, verdict: Verdict) -> Iterator[str]:
    reused = f"Yes: new questions on a document found {percent(cache['hit_ratio'])} of it in the cache."
    yield _say(verdict, "cache.reuse", "Reuse of a document", reused)
    if cache["hits_begin_with_request"]:
        blocks = f", in blocks of {cache['block_tokens']:,} tokens" if (cache["block_tokens"] or 0) > 1 else ""
        yield f"Hits begin with request {cache['hits_begin_with_request']} on a document{blocks}."
    told_already = cache["hit_ratio"] == 0
    if cache["warm_ttft_ms"] and cache["cold_ttft_ms"] and not told_already:
        warm, cold = number(cache["warm_ttft_ms"]), number(cache["cold_ttft_ms"])
        yield f"The first token took a median {warm} ms on a document sent before, and {cold} ms on a new one."
    retained = f"The document was still cached after {number(cache['retention_verified_s'])} s; longer was not tried."
    yield _say(verdict, "cache.retention", "Retention", retained)


def _billing(measured: _Measured, verdict: Verdict) -> Iterator[str]:
    cache, prices = measured["cache"], measured["cost"]["prices"]
    yield _say(verdict, "cache.reported", "Reporting of hits", "Hits are reported in the usage, streamed and not.")
    yield _say(verdict, "cache.honest", "The truth of reported hits", "No false hit was seen, and hits are faster.")
    if not prices:
        yield "The contract gives no prices."
    elif "per_hour" in prices:
        yield f"Billing is by the hour, at {dollars(prices['per_hour'])}, so a hit saves time and carries no discount."
    else:
        hit, write = (dollars(prices.get(name, prices["input"])) for name in ("cached_input", "cache_write"))
        yield (
            f"By the contract's prices, a million tokens cost {hit} as hits, {write} as cache writes and "
            f"{dollars(prices['input'])} as plain input. No invoice was checked."
        )
    if cache["saved_usd_per_question"] and cache["hits_honest"]:
        saved, tokens = dollars(cache["saved_usd_per_question"]), number(cache["prompt_tokens"])
        yield f"Hits saved {saved} a question on {tokens} tokens."


def _engine(deployment: _Measured) -> Iterator[str]:
    engine = deployment["engine"]
    if engine["source"] == "observed":
        yield f"The endpoint names its engine as {engine['value']}."
    if declared := [f"{name}: {fact['declared']}" for name, fact in deployment.items() if fact["declared"]]:
        yield f"Declared, and not verified: {'; '.join(declared)}."
    if unknown := [name for name, fact in deployment.items() if not fact["source"] and name != "fingerprint"]:
        yield f"Neither shown nor declared: {', '.join(unknown)}."


def _reasoning(reasoning: _Measured, verdict: Verdict) -> Iterator[str]:
    yield _say(verdict, "reasoning.returned", "The return of reasoning", "Reasoning comes apart from the answer.")
    efforts = reasoning["efforts"] or {}
    levels = ", ".join(f"{number(row['median_tokens'])} at {level}" for level, row in efforts.items())
    estimated = " (estimated from the text)" if any(row["estimated"] for row in efforts.values()) else ""
    yield _say(verdict, "reasoning.effort", "Effort", f"Effort sets its median length in tokens{estimated}: {levels}.")
    if reasoning["default_effort"]:
        yield f"With no level given, it reasons most like {reasoning['default_effort']}."
    yield _say(verdict, "reasoning.budget", "The output limit", "The output limit binds reasoning too.")
    if reasoning["largest_output_limit"]:
        yield f"The largest limit seen to be accepted is {reasoning['largest_output_limit']:,} tokens."
    yield _say(verdict, "reasoning.round_trip", "Passing reasoning back", "Reasoning passed back reaches the model.")
