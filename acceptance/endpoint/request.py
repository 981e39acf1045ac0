"""A request, ready to be sent by either transport."""

from dataclasses import dataclass, field

from acceptance.evidence import Flaw, Note

_TEMPLATE_TOKENS = 256  # what a chat template may add
_BYTES_PER_TOKEN = 4


class RequestStyle(Note):
    """What this host needs of a request. The preflight finds out once."""

    stored_as = "Manners"

    limit_field: str
    stream_options: bool = True  # it lets a stream be asked for its usage
    cheapest_effort: str | None = None


@dataclass(frozen=True)
class Request:
    body: bytes = field(repr=False)
    stream: bool
    output_tokens: int
    input_tokens: int | None = None  # only when it is known from the endpoint's own counts
    effort: str | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)  # on top of the provider's
    excused: tuple[Flaw, ...] = ()  # which its own controls may cause

    @property
    def likely_input(self) -> int:
        return self.input_tokens or len(self.body) // _BYTES_PER_TOKEN

    @property
    def worst_input(self) -> int:
        """No tokenizer makes more tokens than there are bytes."""
        measured = self.input_tokens + self.input_tokens // 10 if self.input_tokens else len(self.body)
        return min(measured, len(self.body)) + _TEMPLATE_TOKENS
