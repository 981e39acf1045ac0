"""`junit.xml`: a test case for each clause. Only a clause that passed is a case that passed."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from acceptance.findings import UNSETTLED, Verdict
from acceptance.words import printable_lines, spoken

# An inconclusive clause is an error, so that CI neither passes it nor counts it among the vendor's failures.
_ELEMENTS = {"fail": "failure", "inconclusive": "error"} | dict.fromkeys(("waived", "not_run", UNSETTLED), "skipped")


def junit_xml(verdict: Verdict) -> str:
    name = verdict.host
    kinds = Counter(_ELEMENTS.get(finding.state) for finding in verdict.clauses)
    totals = {
        "tests": str(len(verdict.clauses)),
        "failures": str(kinds["failure"]),
        "errors": str(kinds["error"]),
        "skipped": str(kinds["skipped"]),
        "time": f"{(verdict.ended - verdict.started).total_seconds():.3f}",
    }
    root = Element("testsuites", totals, name=printable_lines(verdict.name))
    suite = SubElement(root, "testsuite", totals, name=name, timestamp=f"{verdict.started:%Y-%m-%dT%H:%M:%SZ}")
    _properties(
        suite,
        verdict=verdict.verdict,
        simulated=str(verdict.simulated).lower(),
        provider=verdict.provider,
        model=verdict.model,
        profile=verdict.profile,
        run=verdict.run,
        digest=verdict.digest,
    )
    for finding in verdict.clauses:
        case = SubElement(suite, "testcase", classname=name, name=printable_lines(finding.id))
        _properties(case, status=finding.status, cause=finding.cause, target=finding.target, measured=finding.measured)
        if kind := _ELEMENTS.get(finding.state):
            opening = "WAIVED FAILURE" if finding.status == "waived" else spoken(finding.state).upper()
            told = SubElement(case, kind, type=finding.status, message=printable_lines(f"{opening}: {finding.summary}"))
        else:
            told = SubElement(case, "system-out")
        told.text = printable_lines(finding.explanation)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _properties(parent: Element, **values: str | None) -> None:
    properties = SubElement(parent, "properties")
    for name, value in values.items():
        if value is not None:
            SubElement(properties, "property", name=name, value=printable_lines(value))
