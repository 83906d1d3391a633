"""Crewrift's `ReplayReader`. Numba loads slowly, so each method imports what it needs."""

from collections.abc import Iterator
from typing import Any

from filmroom.plugin.replay_reader import ReplayReport


class CrewriftReplayReader:
    """`ReplayReader` documents the methods."""

    def is_replay(self, start: bytes) -> bool:
        from filmroom.games.crewrift.replays.container import is_replay

        return is_replay(start)

    def verify(self, replay: bytes) -> ReplayReport:
        from filmroom.games.crewrift.replays.format import decode
        from filmroom.games.crewrift.replays.verification import verify

        return verify(decode(replay)).report()

    def expand(
        self, replay: bytes, snapshot_every: int, extra_rows: bool
    ) -> tuple[ReplayReport, Iterator[dict[str, Any]]]:
        from filmroom.games.crewrift.replays.expander.stream import expand
        from filmroom.games.crewrift.replays.format import decode
        from filmroom.games.crewrift.replays.verification import verify

        verified = verify(decode(replay))
        return verified.report(), expand(verified, snapshot_every, extra_rows)
