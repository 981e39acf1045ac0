"""`specification.json`: the deployment as it was measured. What the run did not show is null."""

from typing import Any

from acceptance.checks.contract import Contract
from acceptance.checks.latency.terms import Workload
from acceptance.checks.probing import discovered
from acceptance.evidence import FORMAT, Exchange
from acceptance.findings import Verdict
from acceptance.reporting.five_questions import five_answers
from acceptance.reporting.stored import StoredRun

SPECIFICATION = "specification.json"
METRICS = {"ttft": "First token", "first_answer": "First answer token", "tpot": "Each token", "e2e": "Whole reply"}


def figures_of(verdict: Verdict, clause: str) -> dict[str, Any]:
    finding = verdict.finding(clause)
    return finding.figures if finding else {}


def specification(run: StoredRun) -> dict[str, Any]:
    verdict, contract, header = run.verdict, run.contract, run.evidence.header
    measured = {
        "format": FORMAT,
        **verdict.model_dump(mode="json", include={"run", "provider", "model", "simulated", "verdict", "profile"}),
        **verdict.model_dump(mode="json", include={"started", "ended", "digest"}),
        "base_url": contract.provider.base_url,
        "deployment": _deployment(run),
        "context": _context(run),
        "overflow": {
            name: figures_of(verdict, "overflow.rejected").get(name) for name in ("behaviour", "limit_between")
        }
        | {"recovers": _kept(verdict, "overflow.recovers")},
        "cache": _cache(verdict, contract),
        "reasoning": _reasoning(verdict),
        "latency": {name: _latency(verdict, name, workload) for name, workload in (contract.latency or {}).items()},
        "answers": {name: _settled(verdict, "answers.accuracy").get(name) for name in ("rate", "right", "asked")},
        "cost": {
            name: _settled(verdict, "cost.per_question").get(name)
            for name in ("usd_per_question", "usd_per_correct_answer")
        }
        | {"prices": contract.provider.prices and contract.provider.prices.model_dump(exclude_none=True)},
        "inputs": header.model_dump(
            include={"contract_sha256", "terms_sha256", "documents_sha256", "questions_sha256", "suite_version", "seed"}
        ),
    }
    return measured | {"five_questions": five_answers(measured, verdict)}


def _kept(verdict: Verdict, clause: str) -> bool | None:
    finding = verdict.finding(clause)
    return {"pass": True, "fail": False, "waived": False}.get(finding.status) if finding else None


def _settled(verdict: Verdict, clause: str) -> dict[str, Any]:
    return {} if _kept(verdict, clause) is None else figures_of(verdict, clause)


def _deployment(run: StoredRun) -> dict[str, Any]:
    """What the host's replies showed counts for more than what it declared, but both are kept."""
    found, declared = discovered(run.evidence), run.contract.provider.declared.model_dump()
    fingerprints = sorted({e.fingerprint for e in run.evidence.every(Exchange) if e.fingerprint})
    observed = {
        "engine": " ".join(filter(None, (found.engine, found.engine_version))),
        "fingerprint": ", ".join(fingerprints[:3]) + (f" and {len(fingerprints) - 3} more" if fingerprints[3:] else ""),
    }
    return {
        name: {
            "value": observed.get(name) or declared.get(name),
            "source": "observed" if observed.get(name) else "declared" if declared.get(name) else None,
            "declared": declared.get(name),
        }
        for name in ("engine", "fingerprint", "checkpoint", "hardware", "region")
    }


def _context(run: StoredRun) -> dict[str, Any]:
    verdict = run.verdict
    served = figures_of(verdict, "context.served")
    sessions = figures_of(verdict, "context.sessions") if _kept(verdict, "context.sessions") else {}
    return {
        "promised_tokens": served.get("promised") or (run.contract.context and run.contract.context.min_tokens),
        "advertised_tokens": discovered(run.evidence).advertised_window,
        "verified_tokens": served.get("verified") or None,
        "recall": _settled(verdict, "context.recall").get("recall"),
        "peak_concurrent_sessions": sessions.get("peak"),
        "session_tokens": sessions.get("tokens"),
    }


def _cache(verdict: Verdict, contract: Contract) -> dict[str, Any]:
    reported = figures_of(verdict, "cache.reported")
    retained = contract.cache and _kept(verdict, "cache.retention")
    return {
        "hits_reported": _kept(verdict, "cache.reported"),
        "hits_honest": _kept(verdict, "cache.honest"),
        "hit_ratio": figures_of(verdict, "cache.reuse").get("hit_ratio"),
        "hits_begin_with_request": reported.get("hits_begin"),
        "block_tokens": reported.get("block"),
        "retention_verified_s": contract.cache.retention_s if contract.cache and retained else None,
        "cold_ttft_ms": reported.get("cold_ttft_ms"),
        "warm_ttft_ms": reported.get("warm_ttft_ms"),
        "prompt_tokens": reported.get("prompt_tokens") or None,
        "saved_usd_per_question": reported.get("saved_usd"),
    }


def _reasoning(verdict: Verdict) -> dict[str, Any]:
    effort = figures_of(verdict, "reasoning.effort")
    return {
        "fields": figures_of(verdict, "reasoning.returned").get("fields"),
        "round_trip": _kept(verdict, "reasoning.round_trip"),
        "efforts": {
            level: {name: row.get(name) for name in ("median_tokens", "estimated")}
            for level, row in (effort.get("levels") or {}).items()
        }
        or None,
        "default_effort": effort.get("default_level") if _kept(verdict, "reasoning.effort") else None,
        "largest_output_limit": figures_of(verdict, "reasoning.budget").get("largest_output_limit"),
        "limit_binds": _kept(verdict, "reasoning.budget"),
    }


def _latency(verdict: Verdict, name: str, workload: Workload) -> dict[str, Any]:
    summary = figures_of(verdict, f"latency.{name}.errors").get("summary") or {}
    totals = ("requests", "failed", "peak_concurrency", "requests_per_s", "output_tokens_per_s")
    return {
        "cache": workload.cache,
        "concurrency": workload.users,
        "rate": workload.rate,
        "output_limit": workload.output_tokens,
        **{total: summary.get(total) for total in totals},
        **{f"{metric}_ms": _percentiles(summary.get(f"{metric}_ms")) for metric in METRICS},
    }


def _percentiles(spread: dict[str, Any] | None) -> dict[str, float | None] | None:
    """A percentile is given only if at least one request lay beyond it."""
    least = {"p50": 2, "p90": 10, "p95": 20, "p99": 100}
    return spread and {name: spread.get(name) if spread.get("count", 0) >= n else None for name, n in least.items()}
