from collections.abc import Iterator
from pathlib import Path

from acceptance.checks.clause import Clause
from acceptance.checks.contract import Contract
from acceptance.checks.endpoint.availability import AVAILABLE
from acceptance.checks.endpoint.judge import judge_auth, judge_model, judge_pinned
from acceptance.checks.endpoint.probe import AUTH, IDENTITY
from acceptance.checks.topic import Script, Topic


def clauses(contract: Contract) -> Iterator[Clause]:
    provider = contract.provider
    yield Clause(
        "endpoint.model",
        promise="Every reply names the contracted model or a declared alias",
        target=provider.model,
        probes=(IDENTITY,),
        judge=judge_model,
        last=True,
    )
    if provider.has_key:
        yield Clause(
            "endpoint.auth",
            promise="A wrong key is refused",
            target="a 4xx",
            probes=(AUTH,),
            judge=judge_auth,
        )
    if provider.pinned and (
        pins := [pin for pin in (provider.pinned.engine_version, provider.pinned.fingerprint) if pin]
    ):
        yield Clause(
            "endpoint.pinned",
            promise="The engine's version and fingerprint equal the pinned ones",
            target=", ".join(pins),
            probes=(IDENTITY,),
            judge=judge_pinned,
            last=True,
        )


ENDPOINT = Topic(
    "endpoint",
    "Endpoint",
    turn=10,
    clauses=clauses,
    script=Script(
        Path(__file__).with_name("reproduce.sh"), lambda _, finding, __: {"keyless": finding.id == "endpoint.auth"}
    ),
    optional_clauses=("endpoint.auth", "endpoint.pinned"),
    night_clauses=lambda _: [AVAILABLE],
)
