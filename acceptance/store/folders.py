"""Finds a run a folder of its own, and keeps others out of it."""

import os
import secrets
import sys
from datetime import datetime
from pathlib import Path

from acceptance.errors import SetupError
from acceptance.journal import PRIVATE
from acceptance.store.run import CONTRACT


def run_name(provider: str, started: datetime) -> str:
    return f"{started:%Y%m%d-%H%M%S}-{provider}-{secrets.token_hex(3)}"


def prepare_reports(reports: Path) -> None:
    try:
        reports.mkdir(parents=True, exist_ok=True)
        (reports / PRIVATE).mkdir(mode=0o700, exist_ok=True)
        (reports / PRIVATE / ".gitignore").write_text("*\n")
    except OSError as error:
        raise SetupError(
            f"{reports} cannot hold reports ({error.strerror}). Name another with --accept-reports."
        ) from None


def find_run(named: str, start: Path, reports: Path) -> Path:
    for folder in (start / named, reports / named):
        if (folder / CONTRACT).is_file():
            return folder.resolve()
    raise SetupError(f"There is no run {named}, here or under {reports}. Give the folder that the run printed.")


def claim(folder: Path) -> int:
    """Locks the run until the returned descriptor is closed, or the process dies."""
    private = folder.parent / PRIVATE / folder.name
    private.parent.mkdir(mode=0o700, exist_ok=True)
    private.mkdir(mode=0o700, exist_ok=True)
    descriptor = os.open(private / ".lock", os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        raise SetupError(f"{folder} is still running in another process. Wait for it, or stop it first.") from None
    return descriptor
