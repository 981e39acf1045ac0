"""What a long prompt does to the model's recall, and to the requests around it."""

import math

from msgspec.structs import replace

from acceptance.simulator.exchange import Reply, Reset
from acceptance.simulator.faults.switch import Fault, Quirk
from acceptance.simulator.model.template import Prompt
from acceptance.simulator.stages import FIXED_REPLY, FORGETTING, PROMPT, RECALL, REPLY, Condition, Effect, Job


def _is_long(job: Job) -> bool:
    return job.kept_tokens > (job.settings.long_prompt_tokens or job.settings.window // 4)


def _near_limit(job: Job) -> bool:
    return job.sent_tokens >= 0.9 * job.window


def _host_becomes(state: str, when: Condition) -> Effect:
    def change(job: Job, prompt: Prompt) -> Prompt:
        job.state.setdefault(state, job.number)
        return prompt

    return PROMPT.changes(change, when)


def _garbage(job: Job, _: Reply | None) -> Reply | None:
    if job.number <= job.state.get("corrupt", math.inf):  # the request that does the harm still gets a sound reply
        return None
    return Reply(answer=["!"] * min(job.request.output_limit or 200, 200), finish="limit")


def _with_another_answer(job: Job, lines: list[str]) -> list[str]:
    others = (other.found for other in job.running if _is_long(other))
    return lines + next((found for found in others if found and found != job.found), [])


SWITCHES = [
    Fault(
        "garbage_after_long_prompt",
        "After a prompt of 90% of the window or more, replies are one token repeated",
        _host_becomes("corrupt", _near_limit),
        FIXED_REPLY.changes(_garbage),
    ),
    Fault(
        "garbage_after_overflow",
        "After a prompt past the window, replies are one token repeated",
        _host_becomes("corrupt", lambda job: job.overflows),
        FIXED_REPLY.changes(_garbage),
    ),
    Fault(
        "hang_near_limit",
        "A prompt that fills 90% of the window hangs, and so does every later chat request",
        _host_becomes("hung", lambda job: _near_limit(job) and not job.overflows),
        PROMPT.raises(lambda _: Reset(after_s=math.inf), when=lambda job: "hung" in job.state),
    ),
    Quirk(
        "forgetful", "Misses one line in five, with nothing cut", FORGETTING.changes(lambda _, chance: max(chance, 0.2))
    ),
    Fault(
        "recall_collapse",
        "Past `long_prompt_tokens`, misses `collapse_forget` of the lines at every depth",
        FORGETTING.changes(lambda job, chance: max(chance, job.settings.collapse_forget), when=_is_long),
    ),
    Fault(
        "long_answer_in_reasoning",
        "Past `long_prompt_tokens`, the answer comes only in the reasoning field",
        REPLY.changes(lambda _, reply: replace(reply, reasoning=reply.reasoning + reply.answer, answer=[]), _is_long),
    ),
    Fault(
        "session_bleed",
        "Past `long_prompt_tokens`, a reply includes the answer to another running request",
        RECALL.changes(_with_another_answer, when=_is_long),
    ),
]
