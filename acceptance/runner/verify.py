"""`acceptance verify`: recomputes a run's verdict from its record, offline."""

import argparse
import json
import math
from collections.abc import Iterator
from pathlib import Path

from acceptance import __version__
from acceptance.endpoint.screening import printable
from acceptance.findings import Verdict
from acceptance.reporting.specification import SPECIFICATION, specification
from acceptance.reporting.stored import StoredRun
from acceptance.runner.verdict import decide, digest_of

_PROOF = (
    "A digest that matches the one on a signed annex shows that this contract and evidence are those that were "
    "signed. It cannot show that the recorded exchanges took place: for that, look up their request ids in the host's "
    "own logs. report.html is not checked, so hold the page against verdict.json."
)
_DECISION = {"id", "status", "cause", "waiver"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("--digest", help="the digest printed on the signed annex")


def run(args: argparse.Namespace) -> int:
    stored = StoredRun(args.run)
    found = list(differences(stored)) or list(_in_specification(stored))
    if args.digest and "".join(args.digest.split()).lower() != digest_of(stored.folder):
        found.append("The digest is not the one that you gave.")
    for difference in found:
        print(printable(difference))
    if found:
        print(f"NOT VERIFIED: {stored.folder} differs from what its record supports.")
        return 1
    verdict = stored.verdict
    simulated = " (simulated)" if verdict.simulated else ""
    print(f"Verified: the record supports every clause, and the verdict {verdict.verdict}{simulated}.")
    print(f"Digest {verdict.digest}\n{_PROOF}")
    return 0


def differences(stored: StoredRun) -> Iterator[str]:
    written, evidence = stored.verdict, stored.evidence
    if (digest := digest_of(stored.folder)) != written.digest:
        yield f"The contract and evidence have the digest {digest}, but verdict.json says {written.digest}."
    if stored.contract.terms_sha256 != evidence.header.terms_sha256:
        yield "The terms in contract.json are not those that the run started with."
    try:
        recomputed = Verdict.model_validate_json(decide(stored.contract, evidence).model_dump_json())
    except (ValueError, LookupError, ArithmeticError, AssertionError, TypeError, StopIteration):
        yield "The evidence lacks facts that every run records."
        return
    # Another release may word a finding differently, but must decide it alike.
    compared = None if written.suite_version == __version__ else _DECISION
    for name in sorted(Verdict.model_fields.keys() - {"clauses", "digest"}):
        if getattr(written, name) != getattr(recomputed, name):
            yield f"{name}: written as {getattr(written, name)}, but the record gives {getattr(recomputed, name)}."
    if [finding.id for finding in written.clauses] != [finding.id for finding in recomputed.clauses]:
        yield "verdict.json does not list the clauses that the contract requires."
    for finding in recomputed.clauses:
        if theirs := written.finding(finding.id):
            was, now = (each.model_dump(mode="json", include=compared) for each in (theirs, finding))
            for name in (name for name in now if not _same(was[name], now[name])):
                yield f"{finding.id}: {name} is written as {was[name]!r:.200}, but the record gives {now[name]!r:.200}."


def _in_specification(stored: StoredRun) -> Iterator[str]:
    """Only of a verdict that holds, since it is drawn from that. Another release may lay it out differently."""
    path = stored.folder / SPECIFICATION
    if not path.exists() or stored.verdict.suite_version != __version__:
        return
    try:
        written = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        yield f"{SPECIFICATION} cannot be read."
        return
    derived = json.loads(json.dumps(specification(stored)))
    for name in sorted(written.keys() | derived.keys()):
        if not _same(written.get(name), derived.get(name)):
            yield f"{SPECIFICATION}: {name} is not what the record gives."


def _same(one: object, other: object) -> bool:
    """Another machine's SciPy may differ in a number's last digits."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    return math.isclose(one, other) if isinstance(one, float) and isinstance(other, float) else one == other
