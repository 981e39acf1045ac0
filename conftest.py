"""The checkout holds two suites: the acceptance checks, and the project's own tests under tests/."""

from pathlib import Path

TESTS = Path(__file__).parent / "tests"


def pytest_ignore_collect(collection_path, config):
    """An acceptance run has no use for the project's tests, which need the `dev` extra."""
    checking = config.pluginmanager.has_plugin("acceptance-session")
    return True if checking and collection_path.parent == TESTS and collection_path.is_dir() else None
