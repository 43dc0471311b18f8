"""Size limits for input files and zip archives, applied before their content is expanded in memory."""

import io
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from broodmind_core.utils.errors import UserError

MAX_ZIP_BYTES = 500 * 2**20  # the limit of AI Arena's highest supporter tier
MAX_EXTRACTED_BYTES = 2**30
MAX_ZIP_MEMBERS = 50_000
_MEMBER_SIGNATURE = b"PK\x01\x02"  # begins each entry of a zip's central directory


def check_file_size(path: Path, max_bytes: int, description: str) -> None:
    """Refuse `path` unless it is a regular file of at most `max_bytes`. `description` names the expected content."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise UserError(f"{path} is not a regular file. Expected {description}.")
    if status.st_size > max_bytes:
        raise UserError(f"{path} is over the limit of {max_bytes // 2**20} MB for {description}.")


def read_zip_file(path: Path) -> bytes:
    check_file_size(path, MAX_ZIP_BYTES, "a bot's zip")
    return path.read_bytes()


@contextmanager
def open_zip(content: bytes, name: str) -> Iterator[zipfile.ZipFile]:
    """Open the zip `content` after checking its limits and checksums. Error messages call it `name`."""
    if content.count(_MEMBER_SIGNATURE) > MAX_ZIP_MEMBERS:  # ZipFile would allocate an object for each
        raise UserError(f"{name} is over the limit of {MAX_ZIP_MEMBERS:,} files in a zip.")
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_EXTRACTED_BYTES:
            raise UserError(f"{name} is over the limit of {MAX_EXTRACTED_BYTES // 2**20} MB uncompressed.")
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others expand without a bound
                raise UserError(
                    f"{name} does not compress {member.filename!r} with Deflate. Zip it again with Deflate."
                )
            with archive.open(member.filename) as file:
                while file.read(2**20):  # the checksum is verified at the end
                    pass
    except UserError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise UserError(f"{name} is not a readable zip ({error}).") from None
    with archive:
        yield archive


def extract_bot_zip(archive: zipfile.ZipFile, name: str, directory: Path) -> None:
    """Extract a bot's zip, which must have `run.py` at its root. Error messages call it `name`."""
    if "run.py" not in archive.namelist():
        raise UserError(f"{name} has no run.py at its root. Zip the bot's files, not the directory that holds them.")
    try:
        archive.extractall(directory)
    except OSError as error:
        raise UserError(f"{name} cannot be extracted: {error.strerror}.") from None
