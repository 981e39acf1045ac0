"""What ends work early, kept apart from anything that is held against a vendor."""

from collections.abc import Iterable
from difflib import get_close_matches


class SetupError(Exception):
    """A mistake in the set-up. The message names the cause and the remedy; the exit status is 4."""


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(wrong.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


class Stopped(Exception):
    """A probe cannot go on. Its clauses are inconclusive, and a resumed run takes it again."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause
        self.reason = reason
