"""What happens to a prompt that is too long: a refusal, or a silent cut."""

from collections import Counter

from acceptance.simulator.dialects import filled
from acceptance.simulator.refusal import Refusal
from acceptance.simulator.request import Job
from acceptance.simulator.template import Prompt, size, without

_CUTS = ("truncate_start", "truncate_middle", "truncate_end", "truncate_half", "drop_messages")
# These qualify a cut. With none named, the middle goes.
_QUALIFIERS = (
    "lying_usage",
    "truncate_streamed_only",
    "truncate_unstreamed_only",
    "truncate_chats_only",
    "truncate_unless_told",
)


def overflows(job: Job, tokens: int) -> bool:
    room = job.output_limit if job.dialect.limit_counts else None
    return tokens + (room or 1) > job.settings.served_window


def truncated(job: Job, prompt: Prompt) -> Prompt | None:
    """What a truncating host keeps of a prompt that overflows, or None if this host would not cut it."""
    if not _truncates(job):
        return None
    has, window, tokens = job.settings.has, job.settings.served_window, size(prompt)
    keep = window - min(job.output_limit or window // 16, window // 2)
    if has("drop_messages"):
        prompt = _without_old_messages(job, prompt, keep)
        if (tokens := size(prompt)) < window:
            return prompt
        if not has(*set(_CUTS) - {"drop_messages"}):
            return None
    if has("truncate_half"):
        keep = window // 2
    start = 0 if has("truncate_start", "truncate_half") else keep if has("truncate_end") else keep // 2
    return without(prompt, start, start + max(tokens - keep, 0))


def overflow_refusal(job: Job, tokens: int) -> Refusal:
    if job.settings.has("overflow_500"):
        return Refusal(500, "Internal server error")
    dialect, window = job.dialect, job.settings.served_window
    output = (job.output_limit or 0) if dialect.limit_counts else 0
    numbers = {"window": window, "one_over": window + 1, "prompt": tokens, "output": output, "total": tokens + output}
    message = (dialect.overflow_with_output if tokens < window else None) or dialect.overflow
    return Refusal(dialect.overflow_status, message.format(**numbers), **filled(dialect.overflow_fields, **numbers))


def check_quota(job: Job, tokens: int) -> None:
    settings = job.settings
    quota = settings.quota_tokens or settings.window // 2
    if settings.has("quota_413", "quota_429") and tokens > quota:
        raise Refusal(
            413 if settings.has("quota_413") else 429,
            f"Request too large for {settings.model} on tokens per min (TPM): Limit {quota}, Requested {tokens}.",
            type="tokens",
            code="rate_limit_exceeded",
        )


def _truncates(job: Job) -> bool:
    has, chat = job.settings.has, job.chat
    spared = (
        has("truncate_unstreamed_only" if chat.stream else "truncate_streamed_only")
        or (has("truncate_chats_only") and all(message.role != "assistant" for message in chat.messages))
        or (has("truncate_unless_told") and chat.context_length_exceeded_behavior == "error")
    )
    return has(*_CUTS, *_QUALIFIERS) and not spared


def _without_old_messages(job: Job, prompt: Prompt, keep: int) -> Prompt:
    sizes: Counter[int | None] = Counter()
    for part in prompt:
        sizes[part.message] += len(part.tokens)
    excess, dropped = size(prompt) - keep, set()
    for index, message in enumerate(job.chat.messages[:-1]):
        if excess > 0 and message.role not in ("system", "developer"):
            dropped.add(index)
            excess -= sizes[index]
    return [part for part in prompt if part.message not in dropped]
