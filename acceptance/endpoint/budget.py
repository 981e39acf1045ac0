"""A hard cap on what one provider's run may spend."""

from acceptance.errors import Stopped
from acceptance.evidence import Spend
from acceptance.tables import Count, Positive, Table


class Budget(Table):
    """For each provider."""

    max_tokens: Count = 10_000_000
    max_usd: Positive = 25


class Ledger:
    """Each request reserves its worst case before it is sent, and settles for what it cost."""

    def __init__(self, budget: Budget, tokens: int = 0, usd: float = 0.0) -> None:
        self.budget = budget
        self.tokens, self.usd = tokens, usd
        self.held_tokens, self.held_usd = 0, 0.0

    def must_wait(self, worst: Spend) -> bool:
        """It does not fit now, but may once the requests in flight have settled."""
        return self.held_tokens > 0 and self._short_of(worst) is not None

    def reserve(self, worst: Spend) -> None:
        if key := self._short_of(worst):
            raise Stopped(
                "budget",
                f"The budget ran out: {self.tokens:,} tokens and ${self.usd:,.2f} are spent, and the next request "
                f"could take {worst.tokens:,} tokens and ${worst.usd:,.2f}. Raise budget.{key} and resume the run.",
            )
        self.held_tokens += worst.tokens
        self.held_usd += worst.usd

    def settle(self, worst: Spend, cost: Spend) -> None:
        self.held_tokens -= worst.tokens
        self.held_usd -= worst.usd
        self.tokens += cost.tokens
        self.usd += cost.usd

    def _short_of(self, worst: Spend) -> str | None:
        if self.tokens + self.held_tokens + worst.tokens > self.budget.max_tokens:
            return "max_tokens"
        return "max_usd" if self.usd + self.held_usd + worst.usd > self.budget.max_usd else None
