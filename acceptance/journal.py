"""Writes the evidence as it happens, and keeps what is confidential apart."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from acceptance.errors import SetupError
from acceptance.evidence import ENTRY, Entry, Evidence

EVIDENCE = "evidence.jsonl"
PRIVATE = "private"


class Journal:
    """Holds entries in memory until it is given a folder, so that a set-up mistake leaves no run behind."""

    def __init__(self, evidence: Evidence | None = None) -> None:
        self.evidence = evidence or Evidence()
        self.folder: Path | None = None
        self._confided: list[tuple[str, dict[str, Any]]] = []

    @property
    def private_folder(self) -> Path:
        assert self.folder
        return self.folder.parent / PRIVATE / self.folder.name

    def keep_in(self, folder: Path) -> None:
        self.folder = folder
        for private in (self.private_folder.parent, self.private_folder):
            private.mkdir(mode=0o700, exist_ok=True)
            private.chmod(0o700)
        write_whole(folder / EVIDENCE, "".join(map(_line, self.evidence.entries)))
        while self._confided:
            self.confide(*self._confided.pop(0))

    def add(self, entry: Entry) -> None:
        self.evidence.add(entry)
        if self.folder:
            with (self.folder / EVIDENCE).open("a", encoding="utf-8", newline="\n") as file:
                file.write(_line(entry))

    def confide(self, name: str, record: dict[str, Any]) -> None:
        """Appends to `private/<run>/<name>.jsonl`, the only place for text that could quote a document."""
        if not self.folder:
            self._confided.append((name, record))
            return
        descriptor = os.open(self.private_folder / f"{name}.jsonl", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        with os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(json.dumps(record, ensure_ascii=False, default=str) + "\n")


def read_evidence(folder: Path) -> Evidence:
    evidence = Evidence()
    path = folder / EVIDENCE
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    evidence.add(ENTRY.validate_json(line))
                except ValidationError:
                    if line.endswith(b"\n"):  # a kill may leave the last line unfinished
                        raise SetupError(f"Line {number} of {path} is damaged. Restore it from a copy.") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be read ({error.strerror}). Name the folder of one run.") from None
    return evidence


def write_whole(path: Path, text: str) -> None:
    """A reader, or a kill, finds the old file or the new one and never a part."""
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_text(text, encoding="utf-8", newline="\n")
    partial.replace(path)


def _line(entry: Entry) -> str:
    fields = entry.model_dump(mode="json", exclude_none=True)
    return json.dumps(fields, separators=(",", ":")) + "\n"
