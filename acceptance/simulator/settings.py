"""What the simulated host is like. This is also the table [providers.NAME.simulator] of a contract."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Self

from pydantic import field_validator, model_validator

from acceptance.simulator.catalogue import BREAKAGES, FAULTS, QUIRKS
from acceptance.simulator.fronts.chat.dialects import DIALECTS
from acceptance.simulator.parameters import Parameters


class Settings(Parameters):
    @field_validator("dialect")
    @classmethod
    def _known_dialect(cls, name: str) -> str:
        return _known("dialect", name, DIALECTS)

    @field_validator("faults")
    @classmethod
    def _known_faults(cls, names: list[str]) -> list[str]:
        return [_known("fault", name, FAULTS | QUIRKS | BREAKAGES) for name in names]

    @model_validator(mode="after")
    def _redirect_has_a_target(self) -> Self:
        if "redirect" in self.faults and not self.redirect_url:
            raise ValueError("The fault 'redirect' needs redirect_url.")
        return self


def _known(kind: str, name: str, names: Collection[str]) -> str:
    if name in names:
        return name
    nearest = "".join(f" Did you mean {match!r}?" for match in get_close_matches(name, names, n=1, cutoff=0.4))
    raise ValueError(f"There is no {kind} {name!r}.{nearest} `acceptance simulate --list` shows them all.")
