"""A run's folder, read back. Reports, comparison, history and verification all start here."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from acceptance.checks.contract import Contract
from acceptance.checks.topics import contract_model
from acceptance.errors import SetupError
from acceptance.evidence import FORMAT, Evidence
from acceptance.findings import Verdict
from acceptance.journal import read_evidence

VERDICT = "verdict.json"
CONTRACT = "contract.json"

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class StoredRun:
    """Each part is read when it is first used, and raises SetupError if it is missing or damaged."""

    folder: Path

    @cached_property
    def verdict(self) -> Verdict:
        return self._read(VERDICT, Verdict)

    @cached_property
    def contract(self) -> Contract:
        return self._read(CONTRACT, contract_model())

    @property
    def has_later_keys(self) -> bool:
        """Its contract holds keys that this release does not know, and reads past."""
        written = json.loads((self.folder / CONTRACT).read_bytes())
        del written["format"]
        try:
            type(self.contract).model_validate(written)
        except ValidationError:
            return True
        return False

    @cached_property
    def evidence(self) -> Evidence:
        self.contract  # noqa: B018 (it refuses a newer format, which would otherwise look like damage)
        return read_evidence(self.folder)

    def _read(self, name: str, model: type[Model]) -> Model:
        path = self.folder / name
        try:
            fields: dict[str, Any] = json.loads(path.read_bytes())
            if (written := fields.pop("format")) > FORMAT:
                raise SetupError(
                    f"{self.folder} is in run format {written}, and this release reads up to {FORMAT}. "
                    "Upgrade endpoint-acceptance."
                )
            return model.model_validate(fields, extra="ignore")
        except OSError:
            if (self.folder / CONTRACT).is_file():
                raise SetupError(f"{self.folder} has no {name}. Finish the run with --accept-resume.") from None
            raise SetupError(f"{self.folder} is not a run: it has no {name}. Name a folder under reports/.") from None
        except ValidationError:
            raise SetupError(
                f"{path} is damaged, or holds a value that only a later release knows. "
                "Restore it from a copy, or upgrade endpoint-acceptance."
            ) from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise SetupError(f"{path} is damaged. Restore it from a copy.") from None
