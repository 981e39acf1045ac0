"""Keeps the values of keys out of whatever is stored."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

MASKED = "[key]"
_SHORTEST = 8  # a shorter key, such as EMPTY or none, is also an ordinary word


class Mask:
    def __init__(self, variables: Iterable[str] = (), public: str = "") -> None:
        """`variables` hold the secrets. One that is a part of `public`, such as a folder's name, is no secret."""
        values = {os.environ.get(variable, "").strip() for variable in variables} - {""}
        values |= {value.split()[-1] for value in values}  # without a scheme, such as Bearer
        self._secrets = {form for value in values for form in (value, quote(value, safe=""), json.dumps(value)[1:-1])}
        telling = [secret for secret in self._secrets if len(secret) >= _SHORTEST and secret not in public]
        self._pattern = re.compile("|".join(map(re.escape, sorted(telling, key=len, reverse=True))) or "(?!)")

    def finds(self, text: str) -> bool:
        return self._pattern.search(text) is not None

    def apply(self, value: Any, short_too: bool = False) -> Any:
        """To every string in a JSON value. `short_too` adds a short key that is a string's last word."""
        if isinstance(value, dict):
            return {self.apply(name): self.apply(inner, short_too) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self.apply(inner, short_too) for inner in value]
        if not isinstance(value, str):
            return value
        opening, space, last = value.rpartition(" ")
        return self._pattern.sub(MASKED, opening + space + MASKED if short_too and last in self._secrets else value)
