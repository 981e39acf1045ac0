"""How reports say things, so that they all say them alike."""

from datetime import datetime

from acceptance.endpoint.screening import printable
from acceptance.findings import UNSETTLED, Finding, Verdict

NOTHING = "\N{EN DASH}"
TOPIC_TITLES = {
    "endpoint": "Endpoint",
    "protocol": "Protocol",
    "context": "Context window",
    "overflow": "Overflow",
    "cache": "Prefix cache",
    "reasoning": "Reasoning",
    "tools": "Tools and structured answers",
    "answers": "Answers",
    "cost": "Cost",
    "latency": "Latency",
    "drift": "Drift",
    "own": "The buyer's own tests",
}


def host_of(verdict: Verdict) -> str:
    return verdict.provider + (" (simulated)" if verdict.simulated else "")


def status_of(finding: Finding) -> str:
    """What a night has yet to settle goes by its own word, since it does not keep the night from holding."""
    return UNSETTLED if (finding.status, finding.cause) == ("inconclusive", UNSETTLED) else finding.status


def topic_title(topic: str) -> str:
    return TOPIC_TITLES.get(topic, topic.capitalize())


def spoken(code: str) -> str:
    return code.replace("_", " ")


def utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def number(value: float | None) -> str:
    """Whole from 100 up, and three significant digits below."""
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def percent(share: float | None) -> str:
    """What falls short of the whole is never rounded up to it."""
    if share is None:
        return NOTHING
    return f"{share * 100:g}%" if 0.999 < share < 1 else f"{share * 100:.1f}".removesuffix(".0") + "%"


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
