"""Handing in the player's artifact."""

import time
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import Request, url2pathname, urlopen

# Coworld waits 30 s for a player after its game.
_TRIES, _TIMEOUT_SECONDS, _RETRY_SECONDS = 3, 8, 0.5


def upload(artifact: bytes, address: str) -> None:
    """Writes it to a `file://` address, or sends it with HTTP PUT. A failure is only logged."""
    for tried in range(1, _TRIES + 1):
        try:
            _put(artifact, address)
            return
        except (OSError, ValueError, HTTPException) as error:
            # The address may be signed, so it stays out of the log.
            cause = str(error).replace(address, "its address")
            print(f"Try {tried} of {_TRIES} to upload the artifact failed: {cause}")
        time.sleep(_RETRY_SECONDS)


def _put(artifact: bytes, address: str) -> None:
    if (parts := urlsplit(address)).scheme == "file":
        path = Path(url2pathname(parts.path))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(artifact)
        return
    request = Request(address, artifact, {"Content-Type": "application/zip"}, method="PUT")
    urlopen(request, timeout=_TIMEOUT_SECONDS).close()
