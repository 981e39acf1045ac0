"""How often the percentile rule errs on an endpoint that sits exactly at its target. Seeded.

python benchmarks/percentiles.py

Each simulated run goes through the product's own stopping rule and judge, with a miss being a timeout, which is the
only way for a run to stop early. For contrast it also tries a rule that we do not use: stop at the first pass.
"""

from collections import Counter

import numpy as np

from acceptance.load.schedule import Outage
from acceptance.load.targets import decide
from acceptance.statistics import requests_needed

RUNS, CONFIDENCE, TIMEOUT_S = 20_000, 0.95, 900


def verdict(missed, allowed):
    outage, last = Outage(concurrency=1, timeout_s=TIMEOUT_S), -2
    for misses, number in enumerate(np.flatnonzero(missed), 1):
        if number > last + 1:
            outage.end()
        if outage.gives_up_after(number * TIMEOUT_S, (number + 1) * TIMEOUT_S):
            return decide(misses, 0, int(number) + 1, allowed, CONFIDENCE, stopped_short_of=len(missed)), True
        last = number
    return decide(int(missed.sum()), 0, len(missed), allowed, CONFIDENCE), False


def main():
    rng = np.random.default_rng(5)
    print(f"Shares of {RUNS:,} runs, at {CONFIDENCE:.0%} confidence.\n")
    print("| Target | Requests | True misses | Pass | Fail | Stopped early | Pass, if it stopped at the first pass |")
    print("|---|---|---|---|---|---|---|")
    for name, allowed, spare in (("p50", 0.5, 20), ("p95", 0.05, 0), ("p95", 0.05, 5), ("p99", 0.01, 5)):
        enough = np.array([requests_needed(misses, allowed, CONFIDENCE) for misses in range(spare + 1)])
        for share in (allowed, allowed / 5, allowed * 3) if spare == 5 else (allowed,):
            runs = rng.random((RUNS, enough[-1])) < share
            words, stopped = zip(*(verdict(missed, allowed) for missed in runs), strict=True)
            peeking = (runs.cumsum(axis=1)[:, enough - 1] <= np.arange(spare + 1)).any(axis=1).mean()
            counts = Counter(words)
            print(
                f"| {name} | {enough[-1]:,} | {share * 100:g}% | {counts['pass'] / RUNS:.1%} "
                f"| {counts['fail'] / RUNS:.1%} | {np.mean(stopped):.1%} | {peeking:.1%} |"
            )


if __name__ == "__main__":
    main()
