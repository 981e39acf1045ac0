"""What a run concludes: what `verdict.json` holds."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal

from acceptance.evidence import FORMAT, Exchange, Record, Spend

Status = Literal["pass", "fail", "inconclusive", "not_run", "waived"]
Word = Literal["accepted", "accepted_with_waivers", "rejected", "inconclusive", "holding", "breached"]
UNSETTLED = "unsettled"  # the cause of an inconclusive clause that does not keep a night from holding
_COUNTED = {
    "pass": "passed",
    "fail": "failed",
    "waived": "waived",
    "inconclusive": "inconclusive",
    UNSETTLED: "unsettled",
    "not_run": "not run",
}


@dataclass(frozen=True)
class Outcome:
    """A judge's decision on one clause."""

    status: Status
    measured: str  # a few words, for a table
    summary: str  # whole sentences: what was seen and, if inconclusive, what would settle it
    exchanges: Iterable[Exchange] = ()  # the most telling first
    cause: str | None = None
    notes: Iterable[str] = ()
    figures: dict[str, Any] = field(default_factory=dict)  # plain JSON, for reports, comparison and drift


class Citation(Record):
    """What a vendor needs to find an exchange in its own logs."""

    exchange: str
    at: datetime
    request_id: str | None


class Waived(Record):
    reason: str
    owner: str
    expires: date


class Finding(Record):
    id: str
    status: Status
    cause: str | None = None
    summary: str
    promise: str
    target: str
    measured: str
    confidence: float | None = None  # where the clause is decided by a statistical test
    exchanges: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()
    notes: tuple[str, ...] = ()
    figures: dict[str, Any] = {}
    waiver: Waived | None = None

    @property
    def topic(self) -> str:
        return self.id.partition(".")[0]

    @property
    def state(self) -> str:
        """The status, or "unsettled" for what a night has yet to settle, which does not keep it from holding."""
        return UNSETTLED if (self.status, self.cause) == ("inconclusive", UNSETTLED) else self.status

    @property
    def explanation(self) -> str:
        """The finding as a buyer would say it."""
        lines = [f"Promised: {self.promise} ({self.target}).", f"Seen: {self.summary}", *self.notes]
        if self.waiver:
            lines.append(f"Waived by {self.waiver.owner} until {self.waiver.expires}: {self.waiver.reason}")
        lines += [
            f"Request {cited.request_id or 'without an id'} at {cited.at:%Y-%m-%d %H:%M:%S} UTC ({cited.exchange})"
            for cited in self.citations[:3]
        ]
        return "\n".join(lines)


class Verdict(Record):
    format: int = FORMAT
    provider: str
    simulated: bool
    verdict: Word
    clauses: tuple[Finding, ...]
    spent: Spend
    run: str
    name: str
    model: str
    profile: str | None = None
    started: datetime
    ended: datetime
    suite_version: str
    terms_sha256: str
    documents_sha256: str
    questions_sha256: str
    digest: str = ""

    def finding(self, clause: str) -> Finding | None:
        return next((finding for finding in self.clauses if finding.id == clause), None)

    def figures(self, clause: str) -> dict[str, Any]:
        finding = self.finding(clause)
        return finding.figures if finding else {}

    def kept(self, clause: str) -> bool | None:
        """None unless it was settled. A waived failure is a failure."""
        finding = self.finding(clause)
        return {"pass": True, "fail": False, "waived": False}.get(finding.status) if finding else None

    @property
    def host(self) -> str:
        return self.provider + (" (simulated)" if self.simulated else "")

    @property
    def tally(self) -> str:
        counts = Counter(finding.state for finding in self.clauses)
        return ", ".join(f"{counts[state]} {word}" for state, word in _COUNTED.items() if counts[state])

    @property
    def exit_status(self) -> int:
        """A selection that passed exits 0, though it cannot make the verdict "accepted"."""
        if self.verdict == "inconclusive":
            return int(any(finding.state == "inconclusive" for finding in self.clauses))
        return int(self.verdict in ("rejected", "breached"))
