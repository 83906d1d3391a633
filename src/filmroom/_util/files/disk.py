"""Reading bytes within a size limit, and writing them atomically."""

import io
import os
import shutil
import uuid
from pathlib import Path
from typing import IO

from filmroom.errors import InputError

MAX_FILE_BYTES = 2**30
_CHUNK_BYTES = 2**20
_KEPT_UNMEASURED_BYTES = 64 * 2**20


class TooLargeError(InputError):
    """A file or its content is larger than filmroom's limit for it."""


def check_size(size: int, limit: int, source: object) -> None:
    """Raises `TooLargeError`, naming `source`, if `size` is more than `limit` bytes."""
    if size > limit:
        raise TooLargeError(f"{source} is larger than the limit of {limit // 2**20:,} MiB.")


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Returns a file's bytes. Raises `InputError` if it is unreadable or larger than `limit`."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_size(size, limit, path)
            return file.read(size) if size else read_stream(file, path, limit)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_stream(stream: IO[bytes] | io.BufferedIOBase, source: object, limit: int) -> bytes:
    """Returns all of a stream. A large one is measured first, so that refusing it is cheap."""
    content, measured = io.BytesIO(), not stream.seekable()
    while chunk := stream.read(_CHUNK_BYTES):
        content.write(chunk)
        check_size(size := content.tell(), limit, source)
        if size > _KEPT_UNMEASURED_BYTES and not measured:
            resume_at, measured = stream.tell(), True
            while chunk := stream.read(_CHUNK_BYTES):
                check_size(size := size + len(chunk), limit, source)
            stream.seek(resume_at)
    return content.getvalue()


def write_atomically(path: Path, content: bytes | str | IO[bytes], *, mode: int = 0o666) -> None:
    """Replaces `path` in one step: a reader sees the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            if isinstance(content, str | bytes):
                file.write(content.encode() if isinstance(content, str) else content)
            else:
                shutil.copyfileobj(content, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
