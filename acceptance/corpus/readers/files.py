"""Opening the buyer's files, within stated limits."""

import io
import stat
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from acceptance.errors import SetupError

MB = 1_000_000
MAX_FILE_BYTES = 500 * MB
MAX_UNPACKED_BYTES = 500 * MB
MAX_FILES = 100_000
MAX_PAGES = 50_000
_MAX_LISTED = 50
_MAX_NAMED = 10

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # the container of .doc and .xls, and of any Office file with a password
DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)  # from reading a member


class Unreadable(Exception):
    """Why a file cannot be used and what to do, worded to follow its name. Never quotes the content."""


@dataclass(frozen=True)
class Extracted:
    text: str = field(repr=False)
    pages: int | None = None
    notes: tuple[str, ...] = ()


class TypedCell(str):
    """The text of a cell that its file holds as a number or a date."""


def read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("is not a regular file. Name a file.")
        if status.st_size > MAX_FILE_BYTES:
            raise too_large("is", status.st_size, MAX_FILE_BYTES)
        return path.read_bytes()
    except FileNotFoundError:
        raise Unreadable("does not exist, or links to a file that does not. Check the path.") from None
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror}). Check its permissions.") from None


def open_office_file(data: bytes, suffix: str) -> zipfile.ZipFile:
    """The archive inside a DOCX or XLSX file. zipfile never unpacks more than the sizes that are checked here."""
    if data.startswith(OLE_SIGNATURE):
        raise Unreadable(f"has a password, or is in an old Office format. Save it as {suffix} with no password.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise broken(suffix) from None
    members = archive.infolist()
    if len(members) > MAX_FILES:
        raise Unreadable(f"holds {len(members):,} parts, over the limit of {MAX_FILES:,}. Split it.")
    unpacked = sum(member.file_size for member in members)
    if unpacked > MAX_UNPACKED_BYTES:
        raise too_large("unpacks to", unpacked, MAX_UNPACKED_BYTES)
    return archive


def too_large(verb: str, size: int, limit: int) -> Unreadable:
    return Unreadable(f"{verb} {-(-size // MB):,} MB, over the limit of {limit // MB} MB. Split it.")


def broken(suffix: str) -> Unreadable:
    return Unreadable(f"is broken, or is not a {suffix} file. Open it and save it again as {suffix}.")


def refusal(heading: str, problems: list[str], closing: str = "") -> SetupError:
    """One error for all the problems of a folder or file, so that they can be mended in one go."""
    lines = [f"  - {problem}" for problem in problems[:_MAX_LISTED]]
    if len(problems) > _MAX_LISTED:
        lines.append(f"  ... and {len(problems) - _MAX_LISTED:,} more")
    return SetupError("\n".join([f"{heading}:", *lines, closing]).rstrip())


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more
