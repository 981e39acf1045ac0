"""How a finding becomes a test's outcome, with nothing confidential in it."""

import traceback
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Literal

import pytest

from acceptance.checks.clause import Clause
from acceptance.errors import Stopped
from acceptance.evidence import OwnCheck, ProbeStarted
from acceptance.findings import Finding
from acceptance.runner.run import Run
from acceptance.runner.verdict import own_findings, waive
from acceptance.session.collection import SUBJECT

_FINDING = pytest.StashKey[Finding]()
_WORDS = {"inconclusive": ("?", "yellow"), "waived": ("w", "purple")}


@dataclass(frozen=True, repr=False)
class HostUnderTest:
    run: Run
    item: pytest.Item

    async def must_keep(self, clause: Clause) -> None:
        _conclude(self.item, await self.run.check(clause))


class Outcomes:
    """Its wrappers are the innermost, so that other plugins see only what has been made safe."""

    def __init__(self, runs: Mapping[str, Run]) -> None:
        self._runs = runs

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        yield from self._guard(item, "inconclusive")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        yield from self._guard(item, "inconclusive")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        yield from self._guard(item, "fail")
        if SUBJECT in item.stash and _FINDING not in item.stash:
            if item.stash[SUBJECT].clause:
                pytest.fail("The check did not run: another plugin took it over. Try without it.", pytrace=False)
            self._record(item, "pass", "It passed.")

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        """A test of the buyer's that a resumed run has already settled is not paid for twice."""
        subject = pyfuncitem.stash.get(SUBJECT, None)
        if subject is None or subject.clause:
            return None
        run = self._runs[subject.provider]
        finding = _own_finding(run, subject.id)
        if finding.status == "inconclusive":
            run.journal.add(ProbeStarted(probe=subject.id))
            return None
        _conclude(pyfuncitem, finding)
        return True

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if subject := item.stash.get(SUBJECT, None):
            if report.sections and report.when == "teardown":
                self._confide(item, "\n".join(text for _, text in report.sections))
            report.sections = []
            finding = item.stash.get(_FINDING, None)
            if finding and not report.passed:
                report.__dict__["acceptance_status"] = finding.status
            if report.failed and report.longrepr and (finding or subject.clause):
                report.longrepr = finding.explanation if finding else str(report.longrepr)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(
        self, report: pytest.TestReport
    ) -> tuple[str, str, tuple[str, dict[str, bool]]] | None:
        status = getattr(report, "acceptance_status", None)
        if status not in _WORDS:
            return None
        letter, colour = _WORDS[status]
        return status, letter, (status.upper(), {colour: True})

    def _guard(self, item: pytest.Item, raised: Literal["fail", "inconclusive"]) -> Generator[None, None, None]:
        """A traceback or an assertion can quote a document, so it goes to the private folder."""
        subject = item.stash.get(SUBJECT, None)
        concluded = _FINDING in item.stash
        try:
            yield
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            if subject is None or (_FINDING in item.stash and not concluded):
                raise
            where = self._confide(item, "".join(traceback.format_exception(error)))
            kind, stop = type(error).__name__, _stop_behind(error)
        else:
            return
        if subject.clause:
            pytest.fail(f"The suite itself failed with {kind}. Please report it; see {where}.", pytrace=False)
        if stop:
            self._record(item, "inconclusive", stop.reason)
        elif kind == "Skipped":
            self._record(item, "inconclusive", "It was skipped, which shows nothing. Deselect it, or let it run.")
        else:
            self._record(item, raised, f"It raised {kind}; the traceback is in {where}.")

    def _record(self, item: pytest.Item, status: Literal["pass", "fail", "inconclusive"], summary: str) -> None:
        subject = item.stash[SUBJECT]
        run = self._runs[subject.provider]
        run.journal.add(OwnCheck(id=subject.id, status=status, summary=summary))
        _conclude(item, _own_finding(run, subject.id))

    def _confide(self, item: pytest.Item, text: str) -> str:
        subject = item.stash[SUBJECT]
        run = self._runs[subject.provider]
        run.journal.confide("tests", {"test": subject.id, "text": run.endpoint.access.redact(text)})
        return f"private/{run.folder.name}/tests.jsonl"


def _own_finding(run: Run, name: str) -> Finding:
    finding = next(finding for finding in own_findings(run.evidence) if finding.id == name)
    return waive(finding, run.contract, run.evidence)


def _stop_behind(error: BaseException | None) -> Stopped | None:
    while error and not isinstance(error, Stopped):
        error = error.__cause__
    return error if isinstance(error, Stopped) else None


def _conclude(item: pytest.Item, finding: Finding) -> None:
    item.stash[_FINDING] = finding
    if finding.status == "not_run":
        pytest.skip(finding.summary)
    if finding.status == "waived":
        pytest.xfail(finding.explanation)
    if finding.status != "pass":
        pytest.fail(finding.explanation, pytrace=False)
