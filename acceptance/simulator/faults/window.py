"""What becomes of a prompt that is too long."""

from collections import Counter
from typing import Literal

from acceptance.simulator.dialect import OVERFLOW_OF_SUM
from acceptance.simulator.exchange import Refusal, Reset
from acceptance.simulator.faults.switch import Fault, Quirk, streamed, unstreamed
from acceptance.simulator.model.template import Prompt, size, without
from acceptance.simulator.stages import (
    CUT,
    DIALECT,
    MAY_CUT,
    OVERFLOW,
    PROMPT_COUNT,
    REQUEST,
    WINDOW,
    Condition,
    Effect,
    Job,
)


def _room(job: Job) -> int:
    return job.window - min(job.request.output_limit or job.window // 16, job.window // 2)


def _cut(part: Literal["start", "middle", "end", "half"], when: Condition | None = None) -> Effect:
    """Of several cuts, the first that is declared holds."""

    def change(job: Job, kept: Prompt | None) -> Prompt | None:
        if kept:
            return kept
        keep = job.window // 2 if part == "half" else _room(job)
        start = {"start": 0, "half": 0, "middle": keep // 2, "end": keep}[part]
        return without(job.prompt, start, start + max(size(job.prompt) - keep, 0))

    return CUT.changes(change, when)


def _drop_turns(job: Job, _: Prompt | None) -> Prompt | None:
    sizes: Counter[int | None] = Counter()
    for part in job.prompt:
        sizes[part.turn] += len(part.tokens)
    excess, dropped = job.sent_tokens - _room(job), set()
    for index, turn in enumerate(job.request.turns[:-1]):
        if excess > 0 and turn.role not in ("system", "developer"):
            dropped.add(index)
            excess -= sizes[index]
    job.prompt = [part for part in job.prompt if part.turn not in dropped]  # a cut that follows starts from this
    return job.prompt if size(job.prompt) < job.window else None


_DEFAULT_CUT = _cut("middle", when=lambda job: "drop_messages" not in job.settings.faults)


def _only(condition: Condition) -> tuple[Effect, Effect]:
    return _DEFAULT_CUT, MAY_CUT.becomes(False, when=lambda job: not condition(job))


SWITCHES = [
    Quirk("serves_more", "Serves half as much again as it lists", WINDOW.changes(lambda _, window: int(window * 1.5))),
    Fault(
        "serves_less",
        "Lists the window but serves only `served_share` of it",
        WINDOW.changes(lambda job, _: int(job.settings.window * job.settings.served_share)),
    ),
    Quirk(
        "limit_counts_against_window",
        "Prompt plus output limit must fit the window",
        DIALECT.sets(limit_counts=True, overflow_with_output=OVERFLOW_OF_SUM),
    ),
    Quirk(
        "output_limit_lowered",
        "An output limit over `max_output_tokens` or the room left is quietly lowered",
        DIALECT.sets(limit_counts=False, lowers_limit=True),
    ),
    # A silent cut
    Fault(
        "drop_messages",
        "Over the limit, drops whole earlier messages; refuses if the last alone is too long",
        CUT.changes(_drop_turns),
    ),
    Fault("truncate_half", "Over the limit, keeps only the last half window", _cut("half")),
    Fault("truncate_start", "Over the limit, answers 200 and drops the start", _cut("start")),
    Fault("truncate_end", "Over the limit, answers 200 and drops the end, and with it the question", _cut("end")),
    Fault("truncate_middle", "Over the limit, answers 200 and drops the middle", _cut("middle")),
    # These qualify a cut. With none named, the middle goes.
    Fault(
        "lying_usage",
        "Truncates, yet reports the uncut count",
        _DEFAULT_CUT,
        PROMPT_COUNT.changes(lambda job, kept: job.sent_tokens if kept else 0),
    ),
    Fault("truncate_streamed_only", "Truncates streamed requests and refuses the others", *_only(streamed)),
    Fault("truncate_unstreamed_only", "Truncates unstreamed requests and refuses the others", *_only(unstreamed)),
    Fault(
        "truncate_chats_only",
        "Truncates chats of several turns and refuses one long message",
        *_only(lambda job: any(turn.role == "assistant" for turn in job.request.turns)),
    ),
    Fault(
        "truncate_unless_told",
        "Truncates unless context_length_exceeded_behavior is error",
        *_only(lambda job: not job.request.forbids_truncation),
    ),
    Fault(
        "truncation_switch_refused",
        "Truncates, and context_length_exceeded_behavior gets a 400 that names it",
        _DEFAULT_CUT,
        REQUEST.raises(
            lambda _: Refusal(400, "Unknown field: the context length cannot be configured."),
            when=lambda job: job.request.forbids_truncation,
        ),
    ),
    # A refusal, or what comes in its place
    Quirk(
        "overflow_without_numbers",
        "The overflow error gives no numbers",
        DIALECT.sets(overflow="Your input exceeds the context window.", overflow_with_output=None),
    ),
    Quirk(
        "overflow_private_code",
        "The overflow error has a private code and unusual wording",
        DIALECT.sets(overflow="The request cannot be processed as given.", overflow_with_output=None),
        DIALECT.sets(overflow_fields={"code": "E1261"}),
    ),
    Fault("overflow_500", "Overflow gives a 500", OVERFLOW.changes(lambda *_: Refusal(500, "Internal server error"))),
    Fault(
        "overflow_error_event",
        "Streamed overflow gives a 200, then an untyped error event",
        OVERFLOW.changes(lambda *_: Refusal(200, "An error occurred during streaming."), when=streamed),
    ),
    Fault("overflow_empty", "Overflow gives a 200 with an empty answer", OVERFLOW.becomes(None)),
    Fault("overflow_reset", "Overflow resets the connection", OVERFLOW.raises(lambda _: Reset())),
]
