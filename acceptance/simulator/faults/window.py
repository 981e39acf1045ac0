"""What becomes of a prompt that is too long."""

from msgspec.structs import replace

from acceptance.simulator.dialect import OVERFLOW_OF_SUM
from acceptance.simulator.faults import Fault, Quirk, streamed, unstreamed
from acceptance.simulator.interruptions import Refusal, Reset
from acceptance.simulator.job import Condition, Effect, Job, Policy
from acceptance.simulator.stages import COMPLETION, DIALECT, OVERFLOW, POLICY


def _truncates(only: Condition) -> Effect:
    """Qualifies a cut. With none named, the middle goes."""

    def change(job: Job, policy: Policy) -> Policy:
        cut = policy.cut or (None if policy.drops_turns else "middle")
        return replace(policy, cut=cut, spared=policy.spared or not only(job))

    return POLICY.changes(change)


SWITCHES = [
    Quirk(
        "serves_more",
        "Serves half as much again as it lists",
        POLICY.sets(window=lambda job: int(job.settings.window * 1.5)),
    ),
    Fault(
        "serves_less",
        "Lists the window but serves only `served_share` of it",
        POLICY.sets(window=lambda job: int(job.settings.window * job.settings.served_share)),
    ),
    Quirk("advertises_nothing", "The model list gives no window", DIALECT.sets(window_fields=())),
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
    Fault("truncate_middle", "Over the limit, answers 200 and drops the middle", POLICY.sets(cut="middle")),
    Fault(
        "truncate_end",
        "Over the limit, answers 200 and drops the end, and with it the question",
        POLICY.sets(cut="end"),
    ),
    Fault("truncate_start", "Over the limit, answers 200 and drops the start", POLICY.sets(cut="start")),
    Fault("truncate_half", "Over the limit, keeps only the last half window", POLICY.sets(cut="half")),
    Fault(
        "drop_messages",
        "Over the limit, drops whole earlier messages; refuses if the last alone is too long",
        POLICY.sets(drops_turns=True),
    ),
    Fault(
        "lying_usage",
        "Truncates, yet reports the uncut count",
        _truncates(lambda _: True),
        COMPLETION.sets(input_tokens=lambda job: job.sent_tokens, when=lambda job: job.cut_tokens),
    ),
    Fault("truncate_streamed_only", "Truncates streamed requests and refuses the others", _truncates(streamed)),
    Fault("truncate_unstreamed_only", "Truncates unstreamed requests and refuses the others", _truncates(unstreamed)),
    Fault(
        "truncate_chats_only",
        "Truncates chats of several turns and refuses one long message",
        _truncates(lambda job: any(turn.role == "assistant" for turn in job.request.turns)),
    ),
    Fault(
        "truncate_unless_told",
        "Truncates unless context_length_exceeded_behavior is error",
        _truncates(lambda job: not job.request.forbids_truncation),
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
    Fault("overflow_empty", "Overflow gives a 200 with an empty answer", OVERFLOW.changes(lambda *_: None)),
    Fault("overflow_reset", "Overflow resets the connection", OVERFLOW.raises(lambda _: Reset())),
]
