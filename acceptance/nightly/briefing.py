"""What a night takes from earlier runs. It is copied into the evidence, so that the night's folder stands alone."""

from datetime import datetime

from acceptance.evidence import Evidence, Record
from acceptance.nightly.pooling import Tally
from acceptance.nightly.shifts import Track

HISTORY = "history"  # the probe that the briefing is filed under


class Origin(Record):
    run: str
    at: datetime

    def __str__(self) -> str:
        return f"run {self.run} of {self.at:%Y-%m-%d}"

    @property
    def suffix(self) -> str:
        """Follows a measurement that is not tonight's."""
        return f" (on {self.at:%Y-%m-%d})"


class Carried(Record):
    """The last pass or failure of a weekly clause."""

    origin: Origin
    passed: bool
    cause: str | None
    measured: str
    summary: str


class Known(Record):
    """The values that a name or a count had at the baseline."""

    origin: Origin
    values: tuple[str, ...]


class Watched(Record):
    origin: Origin
    track: Track


class Briefing(Record):
    """Each table is by clause id."""

    simulated: bool = False  # which an endpoint that is down cannot say for itself
    questions: tuple[str, ...] = ()  # the sample that drift is measured on, whichever others a run asked
    resting: tuple[str, ...] = ()  # weekly clauses that are not due
    carried: dict[str, Carried] = {}
    first_tried: dict[str, datetime] = {}  # weekly clauses that have never been settled
    pools: dict[str, dict[str, Tally]] = {}  # then by run, the latest first
    known: dict[str, Known] = {}
    watched: dict[str, Watched] = {}


class Retaken(Record):
    """Marks the second take of a probe, and says what the first one showed."""

    first: dict[str, str]


def briefing_of(evidence: Evidence) -> Briefing:
    return evidence.observed(HISTORY, Briefing) or Briefing()
