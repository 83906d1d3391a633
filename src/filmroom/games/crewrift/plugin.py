"""Crewrift as a `Game`. Numba and pyarrow load slowly, so each method imports what it needs."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.parts import CrewriftAnalysis
from filmroom.games.crewrift.game_setup import CrewriftSetup
from filmroom.games.crewrift.play.engine import CrewriftEngine
from filmroom.games.crewrift.replays.reader import CrewriftReplayReader
from filmroom.games.crewrift.roles import ROLES, role_named
from filmroom.plugin.options import GameOptions
from filmroom.plugin.protocol import EpisodeEvidence, Reconstruction
from filmroom.plugin.viewer import EpisodeTables, Viewer
from filmroom.wire.manifest import Manifest

if TYPE_CHECKING:
    import pyarrow as pa

_HERE = Path(__file__).parent


class Crewrift:
    """`Game` documents the methods."""

    name = "crewrift"
    roles: tuple[str, ...] = ROLES

    def __init__(self, options: GameOptions | None = None) -> None:
        self._options = options or GameOptions()
        process = self._options.process
        if process.vary or process.roles or process.seats or process.deterministic is not None:
            raise InputError(
                "In [process], vary, roles, seats and deterministic are for games whose rules "
                "filmroom does not know. Leave them out for Crewrift."
            )
        self.setup = CrewriftSetup(self._options)
        self.engine = CrewriftEngine(self._options, self.setup)
        self.replay_reader = CrewriftReplayReader()
        self.analysis = CrewriftAnalysis()
        self.viewer = Viewer(_HERE / "viewer", _scene)

    @staticmethod
    def plays(manifest: Manifest) -> bool:
        """Whether a manifest is Crewrift's under another name, as Crewrift Prime's is."""
        results = manifest.game.results_schema.get("properties")
        return isinstance(results, dict) and {"crew", "imposter", "tasks"} <= results.keys()

    def role_named(self, word: str) -> str:
        return role_named(word)

    def schemas(self) -> Mapping[str, "pa.Schema"]:
        from filmroom.games.crewrift.tables.schemas import SCHEMAS

        return SCHEMAS

    def reconstruct(self, evidence: EpisodeEvidence) -> Reconstruction:
        from filmroom.games.crewrift.tables.reconstruct import reconstruct

        return reconstruct(evidence, self._options)

    def judge_seats(self, seats: list[dict[str, Any]]) -> Reconstruction:
        from filmroom.games.crewrift.tables.outcome import judge_table_rows

        return judge_table_rows(seats)

    def replay_digest(self, replay: bytes) -> str:
        from filmroom.games.crewrift.replays.container import inflate

        return hashlib.sha256(inflate(replay)[0]).hexdigest()

    def metric_folder(self) -> Path:
        return _HERE / "metrics"


def _scene(tables: EpisodeTables) -> dict[str, Any]:
    from filmroom.games.crewrift.analysis.scene import scene

    return scene(tables)
