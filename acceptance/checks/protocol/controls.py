"""The controls whose effect one reply can show."""

import json
from functools import partial
from random import Random

from acceptance.checks.contract import Contract
from acceptance.checks.copies.controls import IGNORED, Control, Trial, judge_controls, probe_of
from acceptance.checks.copies.results import UNSEEN
from acceptance.checks.copies.texts import PLAIN, invent_notes, plain_copy, tagged
from acceptance.checks.probing import asking
from acceptance.checks.protocol.terms import ProtocolTerms
from acceptance.corpus.synthetic import synthetic_text
from acceptance.endpoint.conversation import Conversation, Tool, User
from acceptance.endpoint.reply import Reply
from acceptance.evidence import Evidence
from acceptance.findings import Outcome

_LIMIT, _LIMIT_IN_A_CALL, _SLACK = 16, 256, 4
_SHORT = "Count from 1 to 3."


def _stop(listed: bool, chance: Random) -> Trial:
    before, middle, _ = notes = invent_notes(chance, PLAIN, "Chinese" if listed else PLAIN, PLAIN)
    stop = middle[:-3]  # it spans several tokens, and may end inside one

    def check(reply: Reply) -> str | None:
        answer = reply.answer.strip()
        if stop in answer:
            return IGNORED
        if reply.finish_reason == "length":
            return UNSEEN if reply.reasoning else "wrong_finish_reason"
        rest = answer.removeprefix(before).strip()
        if answer.startswith(before) and rest:
            return "stop_leaked" if stop.startswith(rest) else "went_on" if rest.startswith(middle[-3:]) else UNSEEN
        if answer != before and before.startswith(answer):
            # With no answer, the sequence came in the reasoning. Hosts differ on whether that should end a reply.
            return "end_lost" if answer else None if before[-6:] in reply.reasoning else UNSEEN
        return None if answer == before else UNSEEN

    sequences = ["#END", "\n\n\n\n", "Observation:", stop] if listed else stop
    wrong_if = "expected[1] in answer or finish != 'stop' or answer.strip() not in (expected[0], '')"
    return Trial(plain_copy(notes), {"stop": sequences}, check, wrong_if, [before, stop])


def _held_to(limit: int, reply: Reply) -> str | None:
    texts = (reply.reasoning, reply.answer, *(call.arguments for call in reply.turn.calls))
    if sum(len(text.split()) for text in texts) > limit + _SLACK:  # usage is another clause's matter
        return IGNORED
    if reply.finish_reason == "length":
        return None
    return "wrong_finish_reason" if (reply.usage.completion or 0) >= limit - _SLACK else UNSEEN


def _limit(_: Random) -> Trial:
    counting = asking("Count from 1 to 200.")
    return Trial(counting, {"output_tokens": _LIMIT}, partial(_held_to, _LIMIT), "finish != 'length'")


def _limit_in_a_call(chance: Random) -> Trial:
    (note,) = tagged([json.dumps({"text": synthetic_text(2000, chance)})])
    tool = Tool("save_text", "Saves a text", {"type": "object", "properties": {"text": {"type": "string"}}})
    asked = Conversation([User(f"{note}\n\nCall save_text with the JSON in note_1 as its arguments.")], tools=[tool])
    return Trial(asked, {"output_tokens": _LIMIT_IN_A_CALL}, partial(_held_to, _LIMIT_IN_A_CALL), "finish != 'length'")


def _choices(_: Random) -> Trial:
    return Trial(
        asking(_SHORT), {"choice_count": 2}, lambda reply: IGNORED if reply.choices != 2 else None, "choices != 2"
    )


def _logprobs(_: Random) -> Trial:
    def check(reply: Reply) -> str | None:
        return None if reply.logprobs >= 2 else IGNORED if reply.answer.strip() else UNSEEN

    return Trial(asking(_SHORT), {"logprobs": 2}, check, "logprobs < 2")


_IN_A_CALL = Control(
    "output_limit", "an output limit inside a call", _limit_in_a_call, self_evident=True, essential=False
)
CONTROLS = (
    Control("stop", "a stop sequence", partial(_stop, False)),
    Control("stop", "a list of stop sequences", partial(_stop, True)),
    Control("output_limit", "an output limit", _limit, self_evident=True),
    _IN_A_CALL,
    Control("n", "n = 2", _choices, self_evident=True),
    Control("logprobs", "logprobs", _logprobs, self_evident=True),
)


def _required_by(contract: Contract) -> list[Control]:
    unused = contract.terms(ProtocolTerms).unused_controls
    return [c for c in CONTROLS if c.name not in unused and (c is not _IN_A_CALL or "tools" in contract.topics)]


CONTROLS_PROBE = probe_of("controls", lambda inputs: _required_by(inputs.contract), tokens=(160, 30))


def judge(evidence: Evidence, contract: Contract) -> Outcome:
    return judge_controls(evidence, CONTROLS_PROBE.name, _required_by(contract))
