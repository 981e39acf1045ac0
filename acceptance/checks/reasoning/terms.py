from typing import Annotated, Literal

from pydantic import Field

from acceptance.tables import Table, Text


class ReasoningTerms(Table):
    keep: Literal["all", "tool_turns"] = "all"
    """Say "tool_turns" for a model that drops older reasoning by design."""
    efforts: Annotated[tuple[Text, ...], Field(min_length=2)] | None = None
    """Levels of reasoning_effort, from lowest to highest."""
    field: Literal["reasoning_content", "reasoning"] = "reasoning_content"
    """The name under which your application passes reasoning back."""
