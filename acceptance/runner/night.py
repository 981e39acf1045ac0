"""A nightly run: briefed on the runs before it, small, and ready to look twice before it raises an alarm."""

from dataclasses import replace

from acceptance.checks.answers.probe import chosen
from acceptance.checks.clause import Clause, clauses_of
from acceptance.checks.probing import PREFLIGHT, Probe, Prober, discovered
from acceptance.errors import SetupError, Stopped
from acceptance.evidence import Observation, Record
from acceptance.findings import Finding
from acceptance.nightly.availability import MODEL_MISSING, OUTAGES
from acceptance.nightly.briefing import HISTORY, Briefing, Retaken, briefing_of
from acceptance.nightly.drift import suspected, watches_of
from acceptance.nightly.past import Kind, Past, read_store
from acceptance.nightly.profile import confirming, is_weekly, night_clauses, smaller
from acceptance.nightly.recall import recall
from acceptance.nightly.rulings import SAMPLED, wants_second_look
from acceptance.runner.plan import probes_for
from acceptance.runner.preflight import PREFLIGHT_PROBE, ModelMissingError, UnreachableError
from acceptance.runner.run import Run
from acceptance.runner.verdict import finding_on


class NightRun(Run):
    """Give it profile="nightly", or a nightly run to resume."""

    def _to_check(self) -> list[Clause]:
        reports = self.folder.parent
        self._runs = read_store(reports, self.contract.provider_name).runs if reports.is_dir() else []
        # Only the preflight can tell whether a URL is the simulator's, but the budget is checked before it.
        latest = [past for past in self._runs if past.kind.base_url == self.contract.provider.base_url][-1:]
        self._simulated = self.contract.provider.simulator is not None or any(past.kind.simulated for past in latest)
        self._briefing = briefing_of(self.evidence) if self._resumed else self._recall()
        return self._due()

    async def preflight(self) -> None:
        await super().preflight()
        if self._resumed:
            return
        if self.evidence.finished(PREFLIGHT) and discovered(self.evidence).simulated != self._simulated:
            self._simulated = not self._simulated
            self._briefing = self._recall()
            self._probes = probes_for(self._due(), self.contract)
        self._note(HISTORY, self._briefing)

    async def take(self, probe: Probe, again: bool = False) -> None:
        if probe.name != PREFLIGHT:
            return await super().take(probe, again)
        await super().take(replace(probe, run=self._greet), again)
        ending, last = self.evidence.ending(PREFLIGHT), self.evidence.exchanges(PREFLIGHT)[-1:]
        if ending and ending.cause in OUTAGES and last and last[0].attempt == 1 and not self.endpoint.halted:
            await super().take(replace(probe, run=self._greet), again=True)
        return None

    async def check(self, clause: Clause) -> Finding:
        if clause.id not in self._briefing.resting:
            await super().check(clause)
            if not is_weekly(clause):
                await self._look_again(clause)
        for watch in watches_of(self.contract):
            if watch.id == clause.id and suspected(watch, self.evidence, self.contract):
                await self.take(confirming(self.contract, watch.probe))
        return finding_on(clause, self.contract, self.evidence)

    async def _greet(self, prober: Prober) -> None:
        """What is a mistake in the set-up at sign-off may be the host's doing now."""
        try:
            await PREFLIGHT_PROBE.run(prober)
        except UnreachableError:
            raise Stopped("connect", "Nothing answered at the endpoint's address.") from None
        except ModelMissingError:
            raise Stopped(MODEL_MISSING, f"The host does not serve {self.contract.provider.model}.") from None
        except SetupError:
            failure = self.evidence.exchanges(PREFLIGHT)[-1].failure
            if failure in OUTAGES and self._like():  # this URL used to work
                raise Stopped(failure, "The endpoint's address no longer leads to a chat endpoint.") from None
            raise

    async def _look_again(self, clause: Clause) -> None:
        """Takes the probes a second time, at the signed size, before any clause that rests on them is announced."""
        names = {probe.name for probe in clause.probes}
        signed = [c for c in clauses_of(self.contract) if names & {p.name for p in c.probes} and c.topic != "latency"]
        findings = [finding_on(sibling, self.contract, self.evidence) for sibling in signed]
        doubted = {finding.id: finding.measured for finding in findings if wants_second_look(finding)}
        # A second take supersedes the first, so it must not wipe out a fault that was plainly seen.
        if not doubted or self.endpoint.halted or any(f.status == "fail" and f.id not in SAMPLED for f in findings):
            return
        for probe in probes_for([sibling for sibling in signed if sibling.id in doubted], self.contract):
            if probe.name in names and not self.evidence.observed(probe.name, Retaken):
                await self.take(probe, again=True)
                self._note(probe.name, Retaken(first=doubted))

    def _due(self) -> list[Clause]:
        return [clause for clause in self.clauses if clause.id not in self._briefing.resting]

    def _recall(self) -> Briefing:
        readings = chosen(replace(self.outlook, contract=smaller(self.contract)))
        sample = [question.id for _, questions in readings for question in questions]
        return recall(self.contract, night_clauses(self.contract), self._like(), sample, self.evidence.header.started)

    def _like(self) -> list[Past]:
        provider, header = self.contract.provider, self.evidence.header
        hashes = (header.terms_sha256, header.documents_sha256, header.questions_sha256)
        kind = Kind(self.contract.provider_name, provider.model, provider.base_url, *hashes, self._simulated)
        return [past for past in self._runs if past.kind == kind and past.summary.started < header.started]

    def _note(self, probe: str, facts: Record) -> None:
        self.journal.add(Observation(probe=probe, name=type(facts).__name__, facts=facts.model_dump(mode="json")))
