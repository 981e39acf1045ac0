"""Reasoning: whether it gets back into the prompt, how long it runs, and which field it lands in."""

from collections.abc import Callable

from msgspec.structs import replace

from acceptance.simulator.exchange import Reply, Request, Turn
from acceptance.simulator.faults.switch import Fault, Quirk, refuses, sometimes, streamed, unstreamed
from acceptance.simulator.model.reply import REASONING_TOKENS, wrapped
from acceptance.simulator.stages import DRAFT, OBEYS_LIMIT, REASONING, REPLY, REQUEST, Condition, Effect, Job

_MARKERS = "<|close|>think<|sep|><|open|>response<|sep|>"


def _dropped(where: Callable[[Turn, bool], object] = lambda *_: True, when: Condition | None = None) -> Effect:
    """`where` is given each turn, and whether it comes before the last user message."""

    def change(job: Job, request: Request) -> Request:
        last_user = max((index for index, turn in enumerate(request.turns) if turn.role == "user"), default=0)
        turns = enumerate(request.turns)
        kept = [replace(turn, reasoning="") if where(turn, index < last_user) else turn for index, turn in turns]
        return replace(request, turns=kept)

    return REQUEST.changes(change, when)


def _answer_in_reasoning(job: Job, reply: Reply) -> Reply:
    if not (reply.answer and sometimes(job)):
        return reply
    return replace(reply, reasoning=reply.reasoning + wrapped("\n", reply.answer, ""), answer=[])


def _reasoning_in_tags(job: Job, reply: Reply) -> Reply:
    return replace(reply, reasoning=[], answer=wrapped("<think>", reply.reasoning, "</think>") + reply.answer)


def _cut_reasoning_as_answer(job: Job, reply: Reply) -> Reply:
    return reply if reply.answer or reply.finish != "limit" else replace(reply, reasoning=[], answer=reply.reasoning)


def _with_markers(job: Job, reply: Reply) -> Reply:
    if not reply.answer:
        reply = replace(reply, reasoning=reply.reasoning[:-1], answer=reply.reasoning[-1:])
    marked = reply.answer and reply.answer[0].startswith(_MARKERS)
    return reply if marked else replace(reply, answer=wrapped(_MARKERS, reply.answer, ""))


_ACROSS_TURNS = _dropped(lambda _, earlier: earlier)

SWITCHES = [
    Fault("reasoning_refused", "Passed-back reasoning gets a 400", refuses("reasoning")),
    Fault("reasoning_dropped", "Passed-back reasoning gets a 200 but never reaches the prompt", _dropped()),
    Fault("reasoning_dropped_across_turns", "The same, only before the last user message", _ACROSS_TURNS),
    Fault(
        "reasoning_dropped_in_tool_loops",
        "The same, only in messages that call tools",
        _dropped(lambda turn, _: turn.calls),
    ),
    Fault(
        "reasoning_dropped_sometimes",
        "The same, on `intermittent_rate` of requests",
        _dropped(when=lambda job: "reasoning_dropped" not in job.settings.faults and sometimes(job)),
    ),
    Quirk(
        "reasoning_tool_turns_only",
        "Reasoning before the last user message is dropped; harmless with keep = tool_turns",
        _ACROSS_TURNS,
    ),
    # Its length
    Fault(
        "flat_effort",
        "Every effort level is accepted and all reason alike",
        REASONING.becomes(REASONING_TOKENS["high"]),
    ),
    Quirk(
        "long_reasoning",
        "Reasons 40 times as long, which uses up a small output limit",
        REASONING.changes(lambda _, tokens: 40 * tokens),
    ),
    Quirk(
        "empty_thoughts",
        "A prompt under 100 tokens gets an empty thought, counted as 3 tokens",
        DRAFT.changes(
            lambda _, r: replace(r, reasoning=[""] * 3, reasoning_tokens=3), lambda job: job.kept_tokens < 100
        ),
    ),
    Fault("limit_ignored", "Output runs past the limit and says stop", OBEYS_LIMIT.becomes(False)),
    # The parser that sorts the model's output into fields
    Fault(
        "answer_in_reasoning",
        "On `intermittent_rate` of requests the answer lands in the reasoning field",
        REPLY.changes(_answer_in_reasoning),
    ),
    Fault("reasoning_in_content", "Reasoning comes in content, between think tags", REPLY.changes(_reasoning_in_tags)),
    Fault(
        "reasoning_in_content_when_cut",
        "Unstreamed reasoning that is cut off comes as content, with no tags",
        REPLY.changes(_cut_reasoning_as_answer, when=unstreamed),
    ),
    Fault("markers_in_content", "Raw channel markers show in content", REPLY.changes(_with_markers)),
    Fault(
        "markers_in_content_when_cut",
        "Raw channel markers show in content when a stream is cut off",
        REPLY.changes(lambda job, reply: _with_markers(job, reply) if reply.finish == "limit" else reply, streamed),
    ),
    Fault(
        "reasoning_absent",
        "Reasoning is billed but not returned",
        REPLY.changes(lambda _, reply: replace(reply, reasoning=[""] * len(reply.reasoning))),
    ),
]
