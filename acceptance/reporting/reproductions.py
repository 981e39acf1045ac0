"""Shell scripts with which a vendor's engineer can see a failure, with curl and made-up text.

Every value that a template prints is quoted for the shell, and nothing that the vendor sent is among them.
"""

import json
import math
import random
import re
import shlex
from functools import cache
from statistics import median_low
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from acceptance.checks.cache.hits import Hits
from acceptance.checks.cache.probe import CACHE
from acceptance.checks.probing import PREFLIGHT, discovered
from acceptance.checks.tools.probe import ORDER_TOOL
from acceptance.corpus.planted import invent_names
from acceptance.endpoint import dialects
from acceptance.endpoint.access import key_header
from acceptance.endpoint.request import Manners
from acceptance.evidence import Exchange
from acceptance.findings import Finding
from acceptance.reporting.specification import figures_of
from acceptance.reporting.stored import StoredRun

_TEMPLATES = {"overflow": "context"} | {
    topic: topic for topic in ("endpoint", "protocol", "context", "cache", "reasoning", "tools", "latency")
}
_FACTS = 24
_MOST_USERS, _MOST_TIMED = 64, 200  # each is a process, and is paid for


def reproductions(run: StoredRun) -> dict[str, str]:
    """By clause id, for each failure that does not depend on the buyer's text."""
    exchanges = {exchange.id: exchange for exchange in run.evidence.every(Exchange)}
    scripts = {}
    for finding in run.verdict.clauses:
        cited = next((exchanges[name] for name in finding.exchanges if name in exchanges), None)
        if cited and finding.status in ("fail", "waived") and _can_be_made_up(finding):
            template = _environment().get_template(f"{_TEMPLATES[finding.topic]}.sh")
            scripts[finding.id] = template.render(_request(run, finding, cited) | _recipe(run, finding, cited))
    return scripts


def _can_be_made_up(finding: Finding) -> bool:
    of_the_text = finding.id == "context.documents" or finding.cause == "poor_recall"
    return finding.topic in _TEMPLATES and not of_the_text


def _request(run: StoredRun, finding: Finding, cited: Exchange) -> dict[str, Any]:
    """What makes a request like the run's own."""
    provider, manners = run.contract.provider, run.evidence.observed(PREFLIGHT, Manners) or Manners()
    body = {"model": provider.model, **provider.extra_body}
    effort = body.pop("reasoning_effort", None)
    effort = cited.effort or effort
    workload = (run.contract.latency or {}).get(finding.id.split(".")[1]) if finding.topic == "latency" else None
    body |= {"ignore_eos": True} if workload and workload.ignore_eos else {}
    options = {"stream_options": {"include_usage": True, **body.get("stream_options", {})}}
    ((key_name, scheme),) = key_header(provider, "").items()
    secrets = [(f"{name}: ", variable) for name, variable in provider.headers_env.items()]
    if provider.api_key_env and finding.id != "endpoint.auth":
        secrets.append((f"{key_name}: {scheme}", provider.api_key_env))
    query, hint = f"?{urlencode(provider.query)}" if provider.query else "", provider.affinity
    engine = discovered(run.evidence).engine
    usage = [*(f"{variable}=..." for _, variable in secrets), f"sh {finding.id}.sh"]
    return {
        "run": run.verdict.run,
        "usage": " ".join([*usage, "[BASE_URL]" if provider.base_url else "BASE_URL"]),
        "base_url": provider.base_url,
        "path": f"/chat/completions{query}",
        "version_route": next((route for name, route, _ in dialects.ENGINES.values() if name == engine), None),
        "headers": [f"{name}: {value}" if value else f"{name};" for name, value in provider.headers.items()],
        "secrets": secrets,
        "key_opening": f"{key_name}: {scheme}",
        "unstreamed": _members(body),
        "streamed": _members(body | {"stream": True} | (options if manners.stream_options else {})),
        "limit_field": manners.limit_field,
        "effort": json.dumps(effort) if effort else "",
        "timeout_s": math.ceil(provider.timeout_s),
        "affinity": {
            "header": hint and hint.header,
            "member": f"{json.dumps(hint.field)}:" if hint and hint.field else "",
        },
        "request_ids": f"^({'|'.join(dialects.REQUEST_ID_HEADERS)}):",
        "workload": workload,
    }


def _recipe(run: StoredRun, finding: Finding, cited: Exchange) -> dict[str, Any]:
    """What the templates need of the run, to go as far as it went and no further."""
    contract, verdict = run.contract, run.verdict
    window = figures_of(verdict, "context.served").get("verified") or discovered(run.evidence).advertised_window
    longest = max(e.facts.get("planned", 0) for e in (cited, *run.evidence.exchanges("overflow")))
    recipe = {
        "finding": finding,
        "cited": cited,
        "facts": cited.facts,
        "contract": contract,
        "models": (contract.provider.model, *contract.provider.aliases),
        "names": " ".join(invent_names(max(6, min(_FACTS, cited.output_limit // 24)), random.Random(0))),
        "prompt_tokens": _prompt_tokens(cited),
        "window": window or longest,
        "tools": _members({"tools": [ORDER_TOOL]}),
        "overflow_codes": "|".join(sorted(dialects.OVERFLOW_CODES)),
        "block": figures_of(verdict, "cache.reported").get("block") or 1,
        "template_tokens": Hits(run.evidence, CACHE.name).allowance,
        **{name: "|".join(sorted({p[-1] for p in dialects.USAGE_COUNTS[name]})) for name in ("cached", "cache_write")},
    }
    return recipe | (_load(run, finding) if finding.topic == "latency" else {})


def _load(run: StoredRun, finding: Finding) -> dict[str, Any]:
    _, name, clause = finding.id.split(".", 2)
    workload, timed = (run.contract.latency or {})[name], run.evidence.exchanges(f"latency.{name}")
    target = next((target for target in workload.targets if target.id == clause), None)
    sizes = [_prompt_tokens(exchange) for exchange in timed]
    sized = [size for size in sizes if target and target.size and target.size.holds(size)]
    summary = figures_of(run.verdict, f"latency.{name}.errors").get("summary") or {}
    users = min(_MOST_USERS, workload.users or summary.get("peak_concurrency") or 1)
    each = math.ceil(min(_MOST_TIMED, finding.figures.get("requests") or users) / users)
    return {"target": target, "users": users, "each": each, "prompt_tokens": median_low(sized or sizes or [0])}


def _prompt_tokens(exchange: Exchange) -> int:
    """A vendor's count cannot make the prompt larger than the one that was sent."""
    return min(exchange.usage.prompt or exchange.request_bytes // 4, exchange.request_bytes)


def _members(fields: dict[str, Any]) -> str:
    return json.dumps(fields, separators=(",", ":"))[1:-1]


class _Comment(str):
    """Text that cannot leave a comment's line, and so needs no quotes."""


def _for_the_shell(value: object) -> str:
    return value if isinstance(value, _Comment) else shlex.quote(str(value))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("acceptance.reporting", "templates/reproductions"),
        undefined=StrictUndefined,
        finalize=_for_the_shell,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["json"] = json.dumps
    environment.globals["comment"] = lambda text: _Comment(re.sub(r"[^ -~]", "?", text))
    return environment
