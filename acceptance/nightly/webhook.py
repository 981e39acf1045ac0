"""Tells a webhook of a new breach and of recovery, and of nothing else."""

import html
import os
import time
from collections.abc import Sequence
from typing import Any

from acceptance.checks.nightly_terms import NightlyTerms
from acceptance.evidence import FORMAT
from acceptance.store.summaries import RunSummary

UNANNOUNCED = "unannounced"  # an empty file in a run's folder, so that the next night makes up for a lost message
_TIMEOUT_S = 10
_PAUSES_S = (0, 0.5, 2)
_MOST_LISTED = 8


def announce(terms: NightlyTerms, tonight: RunSummary, earlier: Sequence[RunSummary]) -> str | None:
    """Returns what went wrong, if anything did. That never holds the URL, which is a secret."""
    if not terms.webhook_env:
        return None
    url, event = os.environ.get(terms.webhook_env, "").strip(), _event(tonight, earlier)
    marker = tonight.folder / UNANNOUNCED
    if event:
        marker.touch()
    if not url:
        return f"{terms.webhook_env} is not set"  # said every night, and not first on the one that matters
    problem = _post(url, _for_slack(event) if terms.webhook_format == "slack" else event) if event else None
    if not problem:
        marker.unlink(missing_ok=True)
    return problem


def _event(tonight: RunSummary, earlier: Sequence[RunSummary]) -> dict[str, Any] | None:
    told: set[str] = set()  # since the last night that held
    for past in reversed(earlier):
        if past.complete and not (past.folder / UNANNOUNCED).exists():
            if not past.failures:
                break
            told |= {row.id for row in past.failures}
    summary, failures = tonight.summary, sorted(tonight.failures, key=lambda row: row.id in told)
    if not (any(row.id not in told for row in failures) or (told and summary.verdict == "holding")):
        return None
    return {
        "format": FORMAT,
        "event": "breach" if failures else "recovery",
        "name": summary.name,
        "provider": summary.provider,
        "model": summary.model,
        "simulated": summary.simulated,
        "verdict": summary.verdict,
        "run": summary.run,
        "started": summary.started.isoformat(),
        "failures": [
            {"id": r.id, "new": r.id not in told, "cause": r.cause, "target": r.target, "measured": r.measured}
            for r in failures
        ],
        "recovered": [] if failures else sorted(told),
    }


def _for_slack(event: dict[str, Any]) -> dict[str, Any]:
    failures = event["failures"]
    who = f"{event['provider']} ({event['model']}{', simulated' if event['simulated'] else ''})"
    lines = [f"*Breach* at {who}" if failures else f"*Recovered*: {who} is holding again"]
    lines += [
        f"• `{row['id']}`: {row['measured']}; promised {row['target']}" + ("" if row["new"] else " (as before)")
        for row in failures[:_MOST_LISTED]
    ]
    lines += [f"and {len(failures) - _MOST_LISTED} more"] if len(failures) > _MOST_LISTED else []
    lines.append(f"{event['name']}, run {event['run']}")
    # A host chooses its model's name, and Slack would take <!channel> in one for a mention.
    return {"text": html.escape("\n".join(lines), quote=False)}


def _post(url: str, body: dict[str, Any]) -> str | None:
    import httpx2

    problem = None
    for pause in _PAUSES_S:
        time.sleep(pause)
        try:
            with httpx2.stream("POST", url, json=body, timeout=_TIMEOUT_S) as response:
                status = response.status_code
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, UnicodeError):
            return "its address is not an http or https URL"
        except httpx2.HTTPError as error:
            problem = f"it could not be reached ({type(error).__name__})"
            continue
        problem = None if 200 <= status < 300 else f"it answered HTTP {status}"
        if status < 500 and status != 429:
            break
    return problem
