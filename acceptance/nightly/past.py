"""The runs in a reports folder, read from their two small files alone. There is no other store."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from acceptance.errors import SetupError
from acceptance.evidence import FORMAT
from acceptance.findings import Status, Word
from acceptance.journal import EVIDENCE
from acceptance.nightly.profile import NIGHTLY
from acceptance.reporting.stored import CONTRACT, VERDICT

File = TypeVar("File", bound="_Format")
_READINGS = {"value": "", "value_ms": "ms", "usd_per_question": "usd", "hit_ratio": "share", "rate": "share"}
Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class _Part(msgspec.Struct, gc=False):
    """They hold no cycles, and the collector would spend longer on a year of them than the parser does."""


class Origin(_Part):
    run: str
    at: Moment


class Counts(_Part):
    requests: Annotated[int, msgspec.Meta(ge=0)]
    misses: Annotated[int, msgspec.Meta(ge=0)]
    doubtful: Annotated[int, msgspec.Meta(ge=0)] = 0


class Mean(_Part):
    mean: float
    variance: Annotated[float, msgspec.Meta(ge=0)]
    count: int
    drifted: bool = False


class Figures(_Part):
    """The few that matter later. The rest of a verdict is skipped unparsed, which is what makes a year quick."""

    value_ms: float | None = None
    target_ms: float | None = None
    hit_ratio: float | None = None
    rate: float | None = None
    usd_per_question: float | None = None
    requests: int | None = None
    misses: int | None = None
    failed: int | None = None
    value: float | None = None
    baseline: float | None = None
    unit: str | None = None
    level: Mean | None = None
    sample: int | None = None
    seen: tuple[str, ...] = ()
    tally: Counts | None = None
    carried: Origin | None = None


class Cited(_Part):
    request_id: str | None = None


class Row(_Part):
    id: str
    status: Status
    summary: str
    target: str
    measured: str
    cause: str | None = None
    citations: tuple[Cited, ...] = ()
    figures: Figures = msgspec.field(default_factory=Figures)

    @property
    def reading(self) -> tuple[float, str] | None:
        """The clause as one number, with its unit: ms, share, usd or characters."""
        figures = self.figures
        if figures.failed is not None and figures.requests:
            return figures.failed / figures.requests, "share"
        for name, unit in _READINGS.items():
            if (value := getattr(figures, name)) is not None:
                return value, figures.unit or unit
        return None


class Spent(_Part):
    input_tokens: int
    output_tokens: int
    usd: float


class _Format(_Part):
    format: int


class Summary(_Format):
    run: str
    name: str
    provider: str
    model: str
    simulated: bool
    verdict: Word
    started: Moment
    ended: Moment
    terms_sha256: str
    documents_sha256: str
    questions_sha256: str
    clauses: tuple[Row, ...]
    spent: Spent
    profile: str | None = None
    digest: str = ""


class _Address(_Part):
    base_url: str | None = None


class _Terms(_Format):
    provider: _Address


@dataclass(frozen=True)
class Kind:
    """Only runs of one kind are pooled or compared."""

    provider: str
    model: str
    base_url: str | None
    terms_sha256: str
    documents_sha256: str
    questions_sha256: str
    simulated: bool


@dataclass(frozen=True)
class Past:
    folder: Path
    summary: Summary
    kind: Kind
    rows: dict[str, Row]

    @cached_property
    def day(self) -> date:
        return self.summary.started.astimezone(UTC).date()

    @property
    def nightly(self) -> bool:
        return self.summary.profile == NIGHTLY

    @property
    def complete(self) -> bool:
        """A night that really checked, whatever it found."""
        return self.summary.verdict in ("holding", "breached")

    @property
    def failures(self) -> list[Row]:
        return [row for row in self.summary.clauses if row.status == "fail"]


@dataclass(frozen=True)
class Store:
    runs: list[Past]  # the oldest first
    skipped: dict[str, str]  # why, by folder name


def read_store(reports: Path, provider: str | None = None) -> Store:
    runs: dict[str, Past] = {}
    skipped = {}
    try:
        folders = sorted(Path(entry) for entry in os.scandir(reports) if entry.is_dir())
    except OSError as error:
        raise SetupError(f"{reports} cannot be read ({error.strerror}). Name the folder that holds the runs.") from None
    for folder in folders:
        if not any(os.path.lexists(folder / name) for name in (VERDICT, CONTRACT, EVIDENCE)):
            continue  # a comparison, or the private folder
        try:
            past = read_past(folder)
        except SetupError as damage:
            skipped[folder.name] = str(damage)
            continue
        if twin := runs.get(past.summary.run):
            skipped[folder.name] = f"it is a copy of {twin.folder.name}"
        elif provider in (None, past.summary.provider):
            runs[past.summary.run] = past
    return Store(sorted(runs.values(), key=lambda past: past.summary.started), skipped)


def read_past(folder: Path) -> Past:
    summary, terms = _read(folder / VERDICT, Summary), _read(folder / CONTRACT, _Terms)
    hashes = (summary.terms_sha256, summary.documents_sha256, summary.questions_sha256)
    kind = Kind(summary.provider, summary.model, terms.provider.base_url, *hashes, summary.simulated)
    return Past(folder, summary, kind, {row.id: row for row in summary.clauses})


def plain(struct: msgspec.Struct) -> dict[str, Any]:
    return msgspec.structs.asdict(struct)


def _read(path: Path, shape: type[File]) -> File:
    try:
        data = path.read_bytes()
        with suppress(msgspec.ValidationError):
            if (file := msgspec.json.decode(data, type=shape)).format <= FORMAT:
                return file
        if (written := msgspec.json.decode(data, type=_Format).format) > FORMAT:
            raise SetupError(f"it is in run format {written}; upgrade endpoint-acceptance")
    except FileNotFoundError:
        raise SetupError(
            f"it has no {path.name}" + (", so it is still running or was killed" if path.name == VERDICT else "")
        ) from None
    except (OSError, msgspec.DecodeError, UnicodeError, RecursionError):
        pass
    raise SetupError(f"its {path.name} is damaged")
