"""What happens to a prompt that is too long: a refusal, or a silent cut."""

from collections import Counter

from acceptance.simulator.dialect import filled
from acceptance.simulator.interruptions import Refusal
from acceptance.simulator.job import Job
from acceptance.simulator.model.template import Prompt, size, without


def truncated(job: Job, prompt: Prompt) -> Prompt | None:
    """What a truncating host keeps of a prompt that overflows, or None if this host would not cut it."""
    policy, window = job.policy, job.policy.window
    if policy.spared:
        return None
    keep = window - min(job.request.output_limit or window // 16, window // 2)
    if policy.drops_turns and size(prompt := _without_old_turns(job, prompt, keep)) < window:
        return prompt
    if policy.cut is None:
        return None
    if policy.cut == "half":
        keep = window // 2
    start = {"start": 0, "half": 0, "middle": keep // 2, "end": keep}[policy.cut]
    return without(prompt, start, start + max(size(prompt) - keep, 0))


def overflow_refusal(job: Job) -> Refusal:
    dialect, window, tokens = job.dialect, job.policy.window, job.sent_tokens
    output = (job.request.output_limit or 0) if dialect.limit_counts else 0
    numbers = {"window": window, "one_over": window + 1, "prompt": tokens, "output": output, "total": tokens + output}
    message = (dialect.overflow_with_output if tokens < window else None) or dialect.overflow
    return Refusal(dialect.overflow_status, message.format(**numbers), **filled(dialect.overflow_fields, **numbers))


def _without_old_turns(job: Job, prompt: Prompt, keep: int) -> Prompt:
    sizes: Counter[int | None] = Counter()
    for part in prompt:
        sizes[part.turn] += len(part.tokens)
    excess, dropped = size(prompt) - keep, set()
    for index, turn in enumerate(job.request.turns[:-1]):
        if excess > 0 and turn.role not in ("system", "developer"):
            dropped.add(index)
            excess -= sizes[index]
    return [part for part in prompt if part.turn not in dropped]
