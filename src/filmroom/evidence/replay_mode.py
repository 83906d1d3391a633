"""Showing a replay with the game's own server, for games that have no static viewer."""

import os
import shutil
import socket
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

from filmroom._util.files.lines import quote_last_line
from filmroom._util.processes import Invocation, StartError, Supervisor
from filmroom.errors import FilmroomError
from filmroom.evidence.download import Downloader
from filmroom.evidence.unpack import decode
from filmroom.platform.protocol import Platform
from filmroom.wire.episodes import EpisodeRow

_CONTAINER_PORT = 8080
_CONTAINER_FOLDER = "/coworld-replay"
_GAME = "game"


class ReplayServer(NamedTuple):
    """A game that is running in replay mode.

    Attributes:
        url: The page that shows the replay.
        wait: Returns when the game exits.
    """

    url: str
    wait: Callable[[], object]


def declares_viewer(manifest: Mapping[str, Any]) -> bool:
    """Whether a game's manifest names a static replay viewer."""
    return bool(_section(manifest, "game").get("replay_viewer"))


@contextmanager
def replay_mode(
    platform: Platform,
    row: EpisodeRow,
    manifest: Mapping[str, Any],
    *,
    command: Sequence[str] = (),
    timeout: float = 60,
) -> Iterator[ReplayServer]:
    """Runs the game on loopback with the episode's replay, for as long as the block lasts.

    Args:
        platform: Where the replay is. Its bytes reach the game as the game wrote them.
        row: The episode.
        manifest: Names the game's image. A manifest comes from a server, so what it says is
            only ever run inside a container.
        command: Starts the game as a plain process instead.
        timeout: The most seconds to wait for the game to be healthy.
    """
    with tempfile.TemporaryDirectory(prefix="filmroom-replay-") as scratch:
        folder = Path(scratch) / "replay"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        argv = list(command) or _docker_command(manifest, folder, port)
        _fetch_replay(platform, row, Path(scratch) / "download", folder / "replay")
        settings = _settings("127.0.0.1", port, (folder / "replay").as_uri()) if command else {}
        log = Path(scratch) / "game.log"
        with Supervisor(Path(scratch)) as supervisor:
            supervisor.start(_GAME, Invocation(argv, log, {**os.environ, **settings}))
            try:
                _wait_until_healthy(supervisor, f"http://127.0.0.1:{port}/healthz", timeout, log)
            except StartError as error:
                raise FilmroomError(f"Cannot start {error}.") from None
            url = f"http://127.0.0.1:{port}/client/replay"
            yield ReplayServer(url, partial(supervisor.wait, _GAME))


def _settings(host: str, port: int, replay_uri: str) -> dict[str, str]:
    return {"COGAME_HOST": host, "COGAME_PORT": str(port), "COGAME_LOAD_REPLAY_URI": replay_uri}


def _section(document: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    inner = document.get(key)
    return inner if isinstance(inner, dict) else {}


def _docker_command(manifest: Mapping[str, Any], folder: Path, port: int) -> list[str]:
    runnable = _section(_section(manifest, "game"), "runnable")
    image, run = runnable.get("image"), runnable.get("run") or []
    has_image = isinstance(image, str) and image[:1].isalnum() and isinstance(run, list)
    if not has_image or shutil.which("docker") is None:
        reason = "Docker is not installed" if has_image else "it names no image"
        raise FilmroomError(
            f"This game declares no replay viewer, and its replay mode cannot start: {reason}.\n"
            "Give --replay-command, the command that starts the game's server on this machine."
        )
    settings = {
        **_section(runnable, "env"),
        **_settings("0.0.0.0", _CONTAINER_PORT, f"file://{_CONTAINER_FOLDER}/replay"),
    }
    return [
        *("docker", "run", "--rm", "--init", f"--publish=127.0.0.1:{port}:{_CONTAINER_PORT}"),
        f"--volume={folder}:{_CONTAINER_FOLDER}:ro",
        *(f"--env={name}={value}" for name, value in settings.items()),
        *(f"--entrypoint={program}" for program in run[:1]),
        *map(str, (image, *run[1:])),
    ]


def _fetch_replay(platform: Platform, row: EpisodeRow, scratch: Path, target: Path) -> None:
    with Downloader(platform, scratch, ["replay"]) as downloader:
        files = downloader.fetch([row.id]).files
    target.parent.mkdir()
    if files and files[0].receipt.path:
        decode(scratch / files[0].receipt.path, files[0].receipt.encoding, target)
    else:
        target.write_bytes(platform.artifact(row.id, "replay"))


def _wait_until_healthy(supervisor: Supervisor, url: str, timeout: float, log: Path) -> None:
    deadline = time.monotonic() + timeout
    with httpx2.Client(timeout=1, trust_env=False) as client:
        while (code := supervisor.wait(_GAME, 0.2)) is None and time.monotonic() < deadline:
            with suppress(httpx2.RequestError):
                if client.get(url).status_code == 200:
                    return
    cause = f"was not ready in {timeout:g} s" if code is None else "exited"
    raise FilmroomError(f"The game {cause} in replay mode. {quote_last_line(log)}".strip())
