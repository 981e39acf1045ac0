from typing import Any

from acceptance.checks.clause import unanswered
from acceptance.checks.context.probe import WINDOW
from acceptance.checks.context.reader import trials
from acceptance.checks.context.reading import Trial
from acceptance.checks.contract import Contract
from acceptance.checks.overflow.probe import (
    BASELINE,
    NEAR,
    PAST_LIMIT,
    RECOVERY,
    TURNED_AWAY,
    WAYS,
    Answer,
    whole_window,
)
from acceptance.checks.probing import discovered
from acceptance.endpoint.endpoint import HEALTH
from acceptance.evidence import Evidence, Exchange
from acceptance.findings import Outcome
from acceptance.statistics import STRICT, p_lower_rate

_LONG_SILENCE_MS = 10_000  # a connection cut sooner than this did not time out
_MOST_DROP = 0.45  # in the share of easy questions answered, that a dozen cannot tell from chance


def judge_rejected(evidence: Evidence, contract: Contract) -> Outcome:
    past, whole = trials(evidence, PAST_LIMIT.name, "past"), whole_window(evidence)
    turned_away = [trial for trial in past if trial.ending in TURNED_AWAY]
    nearest = min(turned_away, key=lambda trial: trial.prompt, default=None)
    last = past[-1]
    figures: dict[str, Any] = {"behaviour": "unknown", "limit_between": [whole, nearest.prompt] if nearest else None}

    if cuts := [trial for trial in [*past, *trials(evidence, WINDOW.name)] if trial.ending == "truncated"]:
        return _truncated(cuts, trials(evidence, PAST_LIMIT.name, "cure"), contract)
    advertised = discovered(evidence).advertised_window
    faults = [trial for trial in past if _fault(trial, nearest, advertised, whole)]
    if last in faults or len([trial for trial in faults if trial.prompt > whole]) > 1:
        fault = str(_fault(faults[-1], nearest, advertised, whole))
        summary = f"{faults[-1].description} Input past the limit needs a 4xx that says so."
        cited = [trial.exchange for trial in reversed(faults)]
        return Outcome("fail", fault.replace("_", " "), summary, cited, fault, (), {"behaviour": fault})

    refusals = {(trial.reading.chat, trial.exchange.stream): trial for trial in past if trial.ending == "refused"}
    if nearest and nearest.ending == "size_cap":
        summary = f"{nearest.description} The cap hides the limit in tokens; have it raised to see what happens there."
        return Outcome("inconclusive", "size cap", summary, [nearest.exchange], "size_cap", figures=figures)
    if (
        not nearest
        or nearest.prompt > NEAR * whole
        or len(refusals) < len(WAYS)
        or not (last.ending == "refused" or last.arrived)
    ):
        summary = f"{last.description} So what happens just past the real limit was not seen."
        if last.ending == "refused":
            summary = "Overflow was refused, but no prompt near the limit arrived whole."
        cause = {"whole": None if last.can_copy else "weak_model", "doubtful": None, "refused": None}.get(
            last.ending, last.cause
        )
        return Outcome("inconclusive", "limit not reached", summary, [last.exchange], cause, figures=figures)

    cited = [nearest.exchange, *(trial.exchange for trial in refusals.values())]
    notes = [f"{trial.description} That did not repeat." for trial in faults]
    if any(exchange.status == 200 for exchange in cited):
        notes.append("In a stream the refusal comes as a typed error event under HTTP 200.")
    if any(exchange.failure != "overflow" for exchange in cited):
        notes.append("The refusal does not name the context length, but a short prompt of as many bytes was served.")
    if any(trial.cut_off_early for trial in [*past, *trials(evidence, WINDOW.name)]):
        notes.append("Near the limit, the output limit is quietly lowered.")
    status = max(exchange.status or 0 for exchange in cited)
    summary = (
        f"A window of {whole:,} tokens is verified, and a prompt of {nearest.prompt:,} got HTTP {status}. "
        "It was refused as one message and as a chat, streamed and not."
    )
    return Outcome("pass", f"HTTP {status}", summary, cited, notes=notes, figures=figures | {"behaviour": "rejected"})


def _fault(trial: Trial, refused: Trial | None, advertised: int | None, whole: int) -> str | None:
    """The cause, if this is a wrong way to meet overflow. Slowness is one only where the limit is known to be past."""
    past_limit = trial.prompt > min(advertised or trial.prompt, refused.prompt if refused else trial.prompt)
    if trial.ending == "cut_off" and (trial.exchange.timing.silence_ms or 0) < _LONG_SILENCE_MS:
        return "server_error" if past_limit or not refused else None
    if trial.ending in ("timeout", "cut_off"):
        return "timeout" if past_limit else None
    if trial.ending == "doubtful" and past_limit and whole and trial.can_copy and "1" not in trial.reading.found:
        return "truncated"  # a 200 that shows nothing of the prompt, from a model that has read long ones
    return trial.ending if trial.ending in ("server_error", "empty_reply") else None


def _truncated(cuts: list[Trial], cures: list[Trial], contract: Contract) -> Outcome:
    worst = next((trial for trial in cuts if trial.lost), cuts[0])
    refused = [trial.exchange.refused for trial in cures]
    cured = cures[0].ending == "refused" and not any(refused[1:]) if cures else None
    notes = []
    if cures:
        switch = ", ".join(f'{name} = "{value}"' for name, value in contract.provider.route.overflow_switch.items())
        notes.append(
            f"Sending {switch} cures it: add that to the provider's extra_body."
            if cured
            else f"Sending {switch} does not cure it{': the host refuses that field' * all(refused)}."
        )
    figures = {
        "behaviour": worst.cause,
        "sent": worst.prompt,
        "counted": worst.exchange.usage.prompt,
        "found": worst.reading.found,
        "lost_between": list(worst.lost.depths) if worst.lost else None,
        "cured": cured,
    }
    cited = [trial.exchange for trial in [worst, *cuts, *cures]]
    return Outcome(
        "fail", f"silently {worst.cause.replace('_', ': ')}", worst.description, cited, worst.cause, notes, figures
    )


def judge_recovers(evidence: Evidence, contract: Contract) -> Outcome:
    before, after = evidence.exchanges(BASELINE.name, "question"), evidence.exchanges(RECOVERY.name, "question")
    checks = [*evidence.exchanges(PAST_LIMIT.name, HEALTH), *evidence.exchanges(RECOVERY.name, HEALTH)]
    right, failed = _right(after), [exchange for exchange in [*after, *checks] if not exchange.ok]
    retried = [e for e in evidence.every(Exchange) if e.probe == RECOVERY.name and e.retried and e.status != 429]
    seen = (
        f"After the long prompts, {right} of {len(after)} easy questions were answered rightly; "
        f"before them, {_right(before)} of {len(before)}."
    )

    if any(not check.ok for check in checks) or len(failed) >= 2 + 2 * sum(not e.ok for e in before):
        summary = f"After the overflow, even a tiny request got {failed[0].ending}."
        cause = "timeout" if failed[0].failure == "timeout" else "server_error"
        return Outcome("fail", "stopped answering", summary, failed, cause)
    if not any(exchange.ok for exchange in after) or (
        all(e.reasoning_used_limit for e in after) and any(e.reasoning_used_limit for e in before)
    ):
        return unanswered(after)
    measured, was_right = f"{right} of {len(after)} right", _right(before) / len(before)
    looping = [exchange for exchange in after if exchange.read(Answer).repetitive and not exchange.read(Answer).right]
    if len(looping) > 1 and not any(exchange.read(Answer).repetitive for exchange in before):
        return Outcome("fail", measured, f"{seen} {len(looping)} replies were one token repeated.", looping, "garbled")
    if p_lower_rate(right, len(after), _right(before), len(before)) <= STRICT:
        return Outcome("fail", measured, seen, after, "garbled")
    if was_right < 0.25 or right / len(after) <= max(0.1, was_right - _MOST_DROP):
        cause = "weak_model" if was_right < 0.5 else "noise"
        return Outcome("inconclusive", measured, f"{seen} That is too few to pass, and may be chance.", after, cause)
    notes = [f"It was unavailable at first: {len(retried)} attempts had to be repeated."] if retried else []
    return Outcome("pass", measured, seen, after, notes=notes)


def _right(exchanges: list[Exchange]) -> int:
    return sum(exchange.read(Answer).right for exchange in exchanges)
