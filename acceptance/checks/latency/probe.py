"""Runs one workload on the timing transport."""

import math
from collections.abc import Sequence
from functools import partial

from acceptance.checks.latency.preparation import CALIBRATION_CHARS, likely_sizes, prepare, primings
from acceptance.checks.latency.terms import Workload
from acceptance.checks.probing import Cost, Outlook, Probe, Prober
from acceptance.load.driver import Driver
from acceptance.load.links import join_cluster
from acceptance.load.schedule import Load
from acceptance.statistics import requests_needed

_MISSES_ALLOWED = 5


def probe_of(name: str, workload: Workload) -> Probe:
    return Probe(
        f"latency.{name}",
        partial(_measure, workload),
        partial(_estimate, workload),
        prepare=partial(_find_cluster, workload),
    )


def load_of(workload: Workload, sizes: Sequence[int], confidence: float) -> Load:
    """`sizes` are those of the prompts, which take turns. The count is fixed here, before anything is timed."""
    return Load(
        requests=workload.requests or _default_count(workload, sizes, confidence),
        concurrency=workload.users,
        rate=workload.rate,
        warmup=(workload.users or 0) if workload.warmup is None else workload.warmup,
        workers=workload.workers,
        ray_address=workload.ray_address,
    )


def cost_of(workload: Workload, sizes: Sequence[int], requests: int) -> Cost:
    """Of so many timed requests and all that prepares them, if every reply runs to its limit."""
    primed = primings(workload) * len(sizes)
    prompts = round(sum(sizes) / len(sizes) * (requests + primed))
    sizing = len(CALIBRATION_CHARS) if workload.synthetic_sizes else 0
    return Cost(
        requests=requests + primed + sizing,
        input_tokens=prompts + sizing * 500,
        output_tokens=(requests + primed) * workload.output_tokens + sizing * 16,
        cached_tokens=round(0.9 * (prompts - sum(sizes))) if workload.cache == "warm" else 0,
        waits_s=requests / workload.rate if workload.rate else 0,
        concurrency=workload.users or requests,
    )


async def _find_cluster(workload: Workload, _: Prober) -> None:
    if workload.ray_address:
        join_cluster(workload.ray_address)


async def _measure(workload: Workload, prober: Prober) -> None:
    prompts = await prepare(prober, workload)
    load = load_of(workload, [prompt.tokens for prompt in prompts], prober.contract.confidence)
    conduct = await Driver(prober.endpoint, prober.name, prompts, load, prober.random, prober.progress).run()
    prober.note(conduct)
    if conduct.gave_up:
        await prober.endpoint.check_health(prober.name)


def _estimate(workload: Workload, outlook: Outlook) -> Cost:
    sizes = likely_sizes(outlook, workload)
    return cost_of(workload, sizes, load_of(workload, sizes, outlook.contract.confidence).total)


def _default_count(workload: Workload, sizes: Sequence[int], confidence: float) -> int:
    counts = [requests_needed(_MISSES_ALLOWED, workload.allowed_errors, confidence), 2 * (workload.users or 0)]
    for target in workload.targets:
        needed = requests_needed(_MISSES_ALLOWED, target.allowed, confidence)
        if not target.size:
            counts.append(needed)
        elif within := sum(map(target.size.holds, sizes)):
            counts.append(math.ceil(needed / within) * len(sizes))
    return max(counts)
