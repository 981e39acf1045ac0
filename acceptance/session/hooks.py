"""A pytest session that checks a contract: starts a run for each provider, and ends with their verdicts."""

import asyncio
import logging
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pytest
from rich.console import Console

from acceptance.checks.clause import OWN
from acceptance.checks.contract import TOPICS
from acceptance.checks.probing import Outlook
from acceptance.endpoint.screening import printable
from acceptance.errors import SetupError
from acceptance.evidence import Selection
from acceptance.nightly.drift import DRIFT
from acceptance.nightly.profile import NIGHTLY
from acceptance.reporting.files import write_comparison, write_reports
from acceptance.reporting.stored import StoredRun
from acceptance.reporting.terminal import print_verdict
from acceptance.runner.folders import find_run, prepare_reports
from acceptance.runner.loading import load_contracts
from acceptance.runner.materials import outlooks_of
from acceptance.runner.night import NightRun
from acceptance.runner.run import Run
from acceptance.runner.signals import interruptible
from acceptance.session.collection import SUBJECT, Collection
from acceptance.session.fixtures import Fixtures
from acceptance.session.night import Watch, profile_of
from acceptance.session.outcomes import Outcomes
from acceptance.session.progress import StatusLine

# Options of pytest-xdist and of rerun plugins, by their destination
_REFUSED_OPTIONS = {"numprocesses": "-n", "tx": "--tx", "reruns": "--reruns", "retries": "--retries"}


class Session:
    def __init__(self, config: pytest.Config, home: Path, criteria: Path) -> None:
        start, reports = config.invocation_params.dir, config.getoption("accept_reports")
        self._config = config
        self._reports = start / reports if reports else home / "reports"
        self._profile = config.getoption("accept_profile")
        self._watch = Watch(self._reports)
        self._runs: dict[str, Run] = {}
        self._finished: list[StoredRun] = []
        self._cleanup = ExitStack()
        self._status = StatusLine()
        with _as_usage_error(), self._watch.loading(config.getoption("accept_provider"), self._on_watch):
            _refuse_repetition(config)
            folders = [find_run(named, start, self._reports) for named in config.getoption("accept_resume")]
            self._resumed = {StoredRun(folder).contract.provider_name: folder for folder in folders}
            self._profile = profile_of(self._profile, folders)
            providers = list(self._resumed) or config.getoption("accept_provider")
            self._contracts = load_contracts(home / criteria.expanduser(), providers)
        self._collection = Collection(self._contracts, self._reports, self._profile)
        for part in (self._collection, Outcomes(self._runs), Fixtures(self._runs)):
            config.pluginmanager.register(part, f"acceptance-{type(part).__name__.lower()}")
        for topic in (*TOPICS, DRIFT, OWN):
            config.addinivalue_line("markers", f"{topic}: the contract's {topic} clauses")
        config.add_cleanup(self._cleanup.close)

    @property
    def _on_watch(self) -> bool:
        option = self._config.option
        return self._profile == NIGHTLY and not (option.collectonly or option.setuponly or option.setupplan)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        selected = [item.stash[SUBJECT] for item in session.items if SUBJECT in item.stash]
        option = session.config.option
        if selected and not (option.collectonly or option.setuponly or session.testsfailed):
            self._protect()
            with _as_usage_error():
                self._start({(subject.provider, subject.id) for subject in selected})
            unstarted = self._watch.mistakes
            session.items[:] = [
                i for i in session.items if SUBJECT not in i.stash or i.stash[SUBJECT].provider not in unstarted
            ]
        elif selected and not (option.collectonly or option.setuponly) and option.continue_on_collection_errors:
            raise pytest.UsageError("A test file cannot be collected, and the verdict would lack it. Mend it first.")
        return (yield)

    def pytest_runtest_logreport(self) -> None:
        self._status.clear()

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._status.clear()
        self._finished = [run.finish() for run in self._runs.values()]
        if self._on_watch:
            self._watch.report([contract.provider_name for contract in self._contracts], self._runs)
        for stored in self._finished:
            write_reports(stored)
        if session.exitstatus == pytest.ExitCode.OK and any(run.verdict.exit_status for run in self._finished):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        if session.exitstatus == pytest.ExitCode.OK and self._watch.mistakes:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for status in ("inconclusive", "waived"):
            if reports := terminalreporter.stats.get(status):
                terminalreporter.section(status.upper(), yellow=True)
                for report in reports:
                    terminalreporter.write_sep("_", report.head_line, yellow=True)
                    terminalreporter.write_line(getattr(report, "wasxfail", report.longreprtext))
        console = Console(highlight=False, force_terminal=terminalreporter.hasmarkup or None)
        if not console.is_terminal:
            console.width = max(console.width, 140)
        for stored in self._finished:
            print_verdict(console, stored)
        if len(self._finished) > 1:
            write_comparison(self._finished, self._reports, console)
        self._watch.tell(console)

    def _start(self, selected: set[tuple[str, str]]) -> None:
        """Every provider's set-up is checked before any folder is made, or anything but a greeting is paid for."""
        contracts = [c for c in self._contracts if any(provider == c.provider_name for provider, _ in selected)]
        prepare_reports(self._reports)
        starters, outlooks = {}, outlooks_of(contracts, self._reports)
        self._tell_of_losses(outlooks)
        for outlook in outlooks:
            name = outlook.contract.provider_name
            subjects = [subject for subject in self._collection.subjects if subject.provider == name]
            selection = Selection(
                clauses=tuple(subject.id for subject in subjects if (name, subject.id) in selected),
                own=tuple(subject.id for subject in subjects if subject.clause is None),
            )
            starters[name] = partial(
                NightRun if self._profile == NIGHTLY else Run,
                outlook,
                self._reports,
                self._cleanup,
                selection=selection,
                resume=self._resumed.get(name),
                profile=self._profile,
                progress=self._status.show,
            )
        if self._profile == NIGHTLY:
            self._runs.update(self._watch.start(starters))
            return
        runs = {name: start() for name, start in starters.items()}
        for run in runs.values():
            asyncio.run(run.preflight())
        for name, run in runs.items():
            run.open()
            self._runs[name] = run

    def _tell_of_losses(self, outlooks: list[Outlook]) -> None:
        documents = (document for outlook in outlooks for document in outlook.corpus.documents)
        notes = dict.fromkeys(f"{document.name}: {note}" for document in documents for note in document.notes)
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            for note in notes:
                terminal.write_line(printable(note), yellow=True)

    def _protect(self) -> None:
        """Keeps prompts and keys out of tracebacks and logs, and makes SIGTERM end the run as Ctrl-C does."""
        self._config.option.showlocals = self._config.option.fulltrace = False
        import openai  # noqa: F401 (importing it sets its logger from the environment)

        for library in ("openai", "httpx2", "httpcore2"):
            logging.getLogger(library).setLevel(logging.WARNING)
        self._cleanup.enter_context(interruptible())


def _refuse_repetition(config: pytest.Config) -> None:
    for name, flag in _REFUSED_OPTIONS.items():
        if config.getoption(name, None):
            raise SetupError(
                f"Acceptance checks cannot run with {flag}: parallel or repeated tests would multiply the spend, "
                "disturb the timing and hide faults. Leave it out."
            )


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except SetupError as mistake:
        raise pytest.UsageError(str(mistake)) from None
