"""How one make of host differs from another on any route. A front adds the shapes of its own wire."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct, field

Feature = Literal["temperature", "named_tool", "unknown_fields", "other_efforts", "reasoning"]

OVERFLOW_OF_SUM = (
    "This model's maximum context length is {window} tokens. However, you requested {total} tokens "
    "({prompt} in the messages, {output} in the completion)."
)


class Dialect(Struct, frozen=True, kw_only=True):
    """In strings, {version} is the engine's, {id} the request's, {window} the limit and {prompt} the prompt's size."""

    fingerprint: str | None = None
    headers: Mapping[str, str] = field(default_factory=lambda: {"x-request-id": "{id}"})

    overflow: str = "This model's maximum context length is {window} tokens. Your messages resulted in {prompt} tokens."
    overflow_with_output: str | None = None  # when only the sum is too long; {output} is the limit, {total} the sum
    overflow_status: int = 400
    overflow_fields: Mapping[str, Any] = field(default_factory=lambda: {"code": "context_length_exceeded"})

    hits_on_miss: bool = True
    keep_alive: str | None = None
    blank_lines: bool = False  # before an unstreamed body
    call_id: str = "call_{hex}"

    limit_counts: bool = False  # against the window
    lowers_limit: bool = False  # in place of refusing one that is too large
    refuses: tuple[Feature, ...] = ()


def filled(template: Any, **values: object) -> Any:
    """Fills the placeholders at any depth. A string that is just one placeholder takes the value's own type."""
    if isinstance(template, Mapping):
        return {key: filled(item, **values) for key, item in template.items()}
    if isinstance(template, list):
        return [filled(item, **values) for item in template]
    if isinstance(template, str):
        return values[template[1:-1]] if template[1:-1] in values else template.format(**values)
    return template
