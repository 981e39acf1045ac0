"""The contract, as resolved for one provider: what `contract.json` holds."""

import hashlib
import json
from datetime import date
from pathlib import Path, PurePath
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, field_serializer, model_validator

from acceptance.checks.answers.terms import AnswersTerms
from acceptance.checks.cache.terms import CacheTerms
from acceptance.checks.context.terms import ContextTerms
from acceptance.checks.cost.terms import CostTerms
from acceptance.checks.endpoint.terms import EndpointTerms
from acceptance.checks.latency.terms import Workload
from acceptance.checks.nightly_terms import NightlyTerms
from acceptance.checks.overflow.terms import OverflowTerms
from acceptance.checks.protocol.terms import ProtocolTerms
from acceptance.checks.reasoning.terms import ReasoningTerms
from acceptance.checks.tools.terms import ToolsTerms
from acceptance.endpoint.budget import Budget
from acceptance.endpoint.provider import Provider
from acceptance.tables import Table, Text

# In the order of the report
TOPICS = ("endpoint", "protocol", "context", "overflow", "cache", "reasoning", "tools", "answers", "cost", "latency")

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
ProviderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]


class Waiver(Table):
    """Accepts a known failure for a time."""

    reason: Text
    owner: Text
    expires: date
    """The last day, in UTC, on which it holds."""
    cause: Text | None = None
    """Waive a failure of this cause only."""


class Terms(Table):
    """What a contract asks of every provider, and what a provider's own table may override."""

    synthetic_only: bool = False
    """Send made-up text in place of the documents and questions."""
    budget: Budget = Budget()
    endpoint: EndpointTerms | None = None
    protocol: ProtocolTerms | None = None
    context: ContextTerms | None = None
    overflow: OverflowTerms | None = None
    cache: CacheTerms | None = None
    reasoning: ReasoningTerms | None = None
    tools: ToolsTerms | None = None
    answers: AnswersTerms | None = None
    cost: CostTerms | None = None
    latency: dict[Name, Workload] | None = None
    """Any number of named workloads."""
    nightly: NightlyTerms = NightlyTerms()
    waivers: dict[str, Waiver] = {}
    """By clause id."""


class Preamble(Table):
    name: Text = "Endpoint acceptance"
    documents: Text | None = None
    """A folder or one file. Paths are relative to the contract. Without it, probes use made-up text."""
    questions: Text | None = None
    """A CSV, XLSX or JSON Lines file."""
    system_prompt: Text | None = None
    """A file with your own system prompt."""
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95


class Contract(Terms, Preamble):
    provider_name: ProviderName
    provider: Provider
    overrides: tuple[str, ...] = ()
    """The terms that this provider's table changed, as dotted keys."""
    _base: Path = PrivateAttr(default_factory=Path)

    @model_validator(mode="after")
    def _has_what_its_topics_need(self) -> Self:
        if not self.topics:
            raise ValueError(f"no topic is required; add a table such as [{TOPICS[2]}] or [{TOPICS[4]}]")
        if self.questions and not self.documents:
            raise ValueError("`questions` needs `documents`")
        for topic in ("answers", "cost"):
            if topic in self.topics and not self.questions:
                raise ValueError(f"[{topic}] needs `questions` and `documents` at the top of the file")
        if self.cost and not self.provider.prices:
            raise ValueError(f"[cost] needs `prices` in [providers.{self.provider_name}]")
        return self

    @field_serializer("documents", "questions", "system_prompt")
    def _without_folders(self, path: str | None) -> str | None:
        """The vendor need not learn where the buyer keeps things."""
        return path and (PurePath(path).name or path)

    @property
    def topics(self) -> list[str]:
        return [topic for topic in TOPICS if getattr(self, topic)]

    @property
    def base(self) -> Path:
        """Where its relative paths start."""
        return self._base

    def read_from(self, folder: Path) -> Self:
        self._base = folder
        return self

    def path(self, written: str) -> Path:
        return self._base / Path(written).expanduser()

    @property
    def sha256(self) -> str:
        """Leaves out the budget, so that a run that exhausted it can be resumed with more."""
        return _hash(self.model_dump(mode="json", exclude={"budget"}, exclude_defaults=True))

    @property
    def terms_sha256(self) -> str:
        """Of the promises alone, whoever makes them. Defaults are left out, so a new key changes no old hash."""
        return _hash(self.model_dump(mode="json", include={"confidence", *TOPICS}, exclude_defaults=True))


def _hash(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
