"""`acceptance verify`: recomputes a run's verdict from its record, offline."""

import argparse
from pathlib import Path

from acceptance.run.verdict import digest_of
from acceptance.run.verify import corrections, differences
from acceptance.store.run import StoredRun
from acceptance.words import printable

_PROOF = (
    "A digest that matches the one on a signed annex shows that this contract and evidence are those that were "
    "signed. It cannot show that the recorded exchanges took place: for that, look up their request ids in the host's "
    "own logs. report.html is not checked, so hold the page against verdict.json."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("--digest", help="the digest printed on the signed annex")


def run(args: argparse.Namespace) -> int:
    stored = StoredRun(args.run)
    found = differences(stored)
    if args.digest and "".join(args.digest.split()).lower() != digest_of(stored.folder):
        found.append("The digest is not the one that you gave.")
    for difference in found:
        print(printable(difference))
    if found:
        print(f"NOT VERIFIED: {stored.folder} differs from what its record supports.")
        return 1
    verdict = stored.verdict
    simulated = " (simulated)" if verdict.simulated else ""
    corrected = corrections(stored)
    then = ", by the rules of its day" if corrected else ""
    print(f"Verified: the record supports every clause, and the verdict {verdict.verdict}{simulated}{then}.")
    for correction in corrected.values():
        print(correction)
    print(f"Digest {verdict.digest}\n{_PROOF}")
    return 0
