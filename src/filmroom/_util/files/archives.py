"""Opening an untrusted zip, within limits on its size."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filmroom._util.files.disk import MAX_FILE_BYTES, check_size, read_stream
from filmroom.errors import InputError

MAX_MEMBERS = 2_000
MAX_ARCHIVE_BYTES = 2 * 2**30

_LARGEST_READ = 2 * 2**20
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    OSError,
    ValueError,
    OverflowError,
)


def _too_many_members(path: object) -> InputError:
    return InputError(f"{path} lists more than the limit of {MAX_MEMBERS:,} members.")


class _GuardedFile(io.FileIO):
    """Refuses a huge list of members, which zipfile would load with one read before counting."""

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > _LARGEST_READ:
            raise _too_many_members(Path(str(self.name)).name)
        return super().read(size)


@contextmanager
def open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Opens a zip. Raises `InputError` if it is past a limit, or proves damaged while open."""
    try:
        with _GuardedFile(path) as file, zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if len(members) > MAX_MEMBERS:
                raise _too_many_members(path.name)
            size = sum(member.file_size for member in members)
            check_size(size, MAX_ARCHIVE_BYTES, f"{path.name}, unpacked,")
            yield archive
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or str(error) or "it is cut short"
        raise InputError(f"{path.name} is not a readable zip: {cause}.") from None


def read_member(archive: zipfile.ZipFile, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
    """Returns one member's content. The limit holds even if the zip understates its size."""
    member = archive.getinfo(name)
    check_size(member.file_size, limit, name)
    # zipfile puts no bound on what one piece of bzip2 or LZMA inflates to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{name} is neither stored nor deflated. Zip it with default settings.")
    with archive.open(member) as stream:
        return read_stream(stream, name, limit)
