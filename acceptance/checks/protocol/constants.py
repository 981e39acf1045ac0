"""What should be the same on every night: the names that a host gives, and its counts of fixed prompts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from acceptance.checks.figures import Constant, Take
from acceptance.checks.probing import PREFLIGHT
from acceptance.checks.protocol.probe import SAMPLES
from acceptance.checks.workloads import workloads_in
from acceptance.endpoint.discovery import Discovery, same_model
from acceptance.evidence import Exchange


def _named(take: Take) -> list[Exchange]:
    """The timed requests are many, so they meet replicas that a few requests would miss."""
    others = [PREFLIGHT, *(f"latency.{name}" for name in workloads_in(take.contract))]
    probes = [take.probe, *others] if take.probe == SAMPLES.name else [take.probe]
    return [exchange for probe in probes for exchange in replace(take, probe=probe).replies()]


def _models(take: Take) -> Iterator[str]:
    provider = take.contract.provider
    for name in (exchange.model or "no model" for exchange in _named(take)):
        yield provider.model if any(same_model(name, one) for one in (provider.model, *provider.aliases)) else name


def _discovered(field: str, take: Take) -> list[str | int | None]:
    found = take.evidence.observed(PREFLIGHT if take.probe == SAMPLES.name else take.probe, Discovery)
    return [getattr(found, field)] if found else []


def _counts(take: Take, step: str) -> dict[bool, int]:
    return {exchange.stream: exchange.usage.prompt for exchange in take.replies(step) if exchange.usage.prompt}


def _page_tokens(take: Take) -> list[int]:
    plain, padded = _counts(take, "plain"), _counts(take, "padded")
    return [padded[mode] - plain[mode] for mode in plain if mode in padded]


CONSTANTS = (
    Constant("model", "The model's name in replies", SAMPLES, _models, contracted=lambda c: c.provider.model),
    Constant("engine_version", "The engine's version", SAMPLES, partial(_discovered, "engine_version")),
    Constant("fingerprint", "The fingerprint", SAMPLES, lambda take: [e.fingerprint for e in _named(take)]),
    Constant("window", "The advertised window", SAMPLES, partial(_discovered, "advertised_window")),
    Constant("token_count", "The token count of a fixed page", SAMPLES, _page_tokens),
    # Some chat templates hold today's date.
    Constant("template", "The token count of a fixed short prompt", SAMPLES, lambda t: _counts(t, "plain").values(), 4),
)
