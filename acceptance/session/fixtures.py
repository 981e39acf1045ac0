"""The fixtures. They exist only while a contract is being checked, so their names clash with nothing."""

from collections.abc import Mapping

import pytest

from acceptance.checks.clause import Host
from acceptance.runner.run import Run
from acceptance.session.outcomes import HostUnderTest


class Fixtures:
    def __init__(self, runs: Mapping[str, Run]) -> None:
        self._runs = runs

    @pytest.fixture
    def host(self, acceptance_provider: str, request: pytest.FixtureRequest) -> Host:
        return HostUnderTest(self._runs[acceptance_provider], request.node)
