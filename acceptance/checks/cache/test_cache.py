from collections.abc import Iterator

from acceptance.checks.cache.judge import judge_correct, judge_honest, judge_reported, judge_retention, judge_reuse
from acceptance.checks.cache.probe import CACHE, RETENTION
from acceptance.checks.clause import Clause, Host
from acceptance.checks.contract import Contract
from acceptance.statistics import STRICT


def clauses(contract: Contract) -> Iterator[Clause]:
    terms = contract.cache
    assert terms
    yield Clause(
        "cache.reported",
        promise="Warm requests report their hit tokens, and cache writes too where they cost more",
        target="in both modes",
        probes=(CACHE,),
        judge=judge_reported,
    )
    yield Clause(
        "cache.honest",
        promise="No hit is claimed on a fresh prefix or beyond the shared one, and hits are faster",
        target="true and faster",
        probes=(CACHE,),
        judge=judge_honest,
        confidence=1 - STRICT,
    )
    yield Clause(
        "cache.reuse",
        promise="After priming, new questions on one document find it in the cache",
        target=f"at least {terms.min_hit_ratio:.0%}",
        probes=(CACHE,),
        judge=judge_reuse,
    )
    if terms.retention_s:
        yield Clause(
            "cache.retention",
            promise="The document is still in the cache after a silence",
            target=f"{terms.min_hit_ratio:.0%} after {terms.retention_s:g} s",
            probes=(RETENTION,),
            judge=judge_retention,
        )
    yield Clause(
        "cache.correct",
        promise="Warm answers are as right as cold ones",
        target="no worse",
        probes=(CACHE,),
        judge=judge_correct,
    )


async def test_cache(host: Host, clause: Clause) -> None:
    await host.must_keep(clause)
