from collections.abc import Iterator, Sequence
from typing import Any

from acceptance.charts.canvas import Axis
from acceptance.charts.plots import MOST_ROWS, PALE, RED, Chart, Rule, bars, cells
from acceptance.checks.context.terms import promised_window
from acceptance.checks.contract import Contract
from acceptance.checks.figures import Figure, FinishedRun
from acceptance.checks.five_questions import say
from acceptance.checks.probing import discovered
from acceptance.words import number, percent


def figures(contract: Contract) -> Iterator[Figure]:
    def served(run: FinishedRun, key: str) -> int | None:
        return run.verdict.figures("context.served").get(key) or None

    yield Figure(
        "promised_tokens",
        "Promised window",
        "tokens",
        read=lambda r: served(r, "promised") or promised_window(contract),
    )
    yield Figure(
        "advertised_tokens", "Advertised window", "tokens", read=lambda r: discovered(r.evidence).advertised_window
    )
    yield Figure("verified_tokens", "Verified window", "tokens", read=lambda run: served(run, "verified"))
    yield Figure("recall", unit="share", clause="context.recall", settled_only=True)
    yield Figure(
        "peak_concurrent_sessions", "Held at once", clause="context.sessions", key="peak", kept_only=True, show=_held
    )
    yield Figure("session_tokens", clause="context.sessions", key="tokens", kept_only=True)


def _held(values: dict[str, Any]) -> str:
    return f"{values['peak_concurrent_sessions']} sessions of {number(values['session_tokens'])} tokens"


def on_context(run: FinishedRun, values: dict[str, Any]) -> Iterator[str]:
    served = f"{number(values['verified_tokens'])} of the promised {number(values['promised_tokens'])} tokens"
    yield say(run.verdict, "context.served", "The window", f"{served} were verified.")
    if values["advertised_tokens"]:
        yield f"The host advertises {values['advertised_tokens']:,}."
    if values["recall"] is not None:
        yield f"{percent(values['recall'])} of the facts planted through a full window came back."
    yield say(run.verdict, "context.sessions", "Holding several long sessions", f"{_held(values)} were held at once.")


def facts_by_depth(title: str, rows: Sequence[tuple[int | None, str]], caption: str) -> Chart:
    """Each row is a prompt's size, and which of its facts came back."""
    depth = Axis("Depth in the prompt, from start to end", low=0, high=1, show=percent)
    labelled = [(f"{number(tokens)} tokens", found) for tokens, found in rows]
    return cells(title, depth, labelled, {"1": ("Came back", PALE), "0": ("Missing", RED)}, caption)


def draw_recall(_: FinishedRun, found: dict[str, Any]) -> Iterator[Chart]:
    if rows := [(row["tokens"], row["found"]) for row in found.get("by_length") or ()]:
        caption = "Each cell is one planted fact. The first row is the control, which has no other text."
        yield facts_by_depth("Recall by depth and length", rows, caption)


def draw_documents(run: FinishedRun, found: dict[str, Any]) -> Iterator[Chart]:
    if sizes := sorted(found.get("documents") or (), key=lambda size: -size["tokens"]):
        window = run.verdict.figures("context.served").get("verified")
        rows = [(size["document"], [size["tokens"], found.get("room")]) for size in sizes[:MOST_ROWS]]
        caption = f"The longest {MOST_ROWS} of {len(sizes):,}. " if sizes[MOST_ROWS:] else ""
        if any(size.get("basis") == "at_most" for size in sizes[:MOST_ROWS]):
            caption += "A document that is sure to fit is not counted, and is drawn at the most that it could take."
        rules = [Rule(window, "verified window")] if window else []
        yield bars("Documents against the window", Axis("Tokens"), rows, ("Document", "Room to answer"), rules, caption)
