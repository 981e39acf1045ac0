"""The ZIP archive inside a DOCX or XLSX file."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from acceptance.corpus.readers.files import MAX_FILES, MAX_UNPACKED_BYTES, Unreadable, broken, too_large

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # the container of .doc and .xls, and of any Office file with a password
_DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)
_DAMAGED_XML = (SyntaxError, LookupError, ValueError, TypeError)


@contextmanager
def open_office_file(data: bytes, suffix: str) -> Iterator[zipfile.ZipFile]:
    """Damage that shows only while the parts are read is reported too."""
    if data.startswith(OLE_SIGNATURE):
        raise Unreadable(f"has a password, or is in an old Office format. Save it as {suffix} with no password.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()  # zipfile never unpacks more than the sizes that these state
            if len(members) > MAX_FILES:
                raise Unreadable(f"holds {len(members):,} parts, over the limit of {MAX_FILES:,}. Split it.")
            unpacked = sum(member.file_size for member in members)
            if unpacked > MAX_UNPACKED_BYTES:
                raise too_large("unpacks to", unpacked, MAX_UNPACKED_BYTES)
            yield archive
    except (*_DAMAGED_ARCHIVE, *_DAMAGED_XML):
        raise broken(suffix) from None
