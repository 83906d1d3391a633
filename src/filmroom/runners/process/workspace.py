"""An episode's scratch folder: what its processes are told, and the evidence that they leave."""

import hashlib
import io
import json
import os
import re
import secrets
import shutil
import sys
import uuid
import zipfile
from pathlib import Path
from typing import Any

from filmroom._util.files.lines import tail_of
from filmroom._util.processes import Invocation
from filmroom._util.seeds import seed_from
from filmroom.errors import InputError
from filmroom.plugin.configs import TOKEN_PREFIX, seated_config
from filmroom.plugin.options import GameLaunch
from filmroom.plugin.streams import filled
from filmroom.runners.process.network import HOST
from filmroom.wire.jobs import EpisodeJob
from filmroom.wire.layout import PLAYER_STATUS, file_name
from filmroom.wire.programs import Program
from filmroom.wire.snapshots import content_of, files_under, restore_snapshot

FAILURE_FILE = "player_failure.json"
_MOST_LOG_BYTES = 10 * 2**20
_MOST_ARTIFACT_BYTES = 200 * 2**20
_SEATS_SCHEMAS = ("coworld-player-seats/1", "coworld-player-seats/2")
_OUTPUTS = {
    "COGAME_RESULTS_URI": file_name("results"),
    "COGAME_SAVE_REPLAY_URI": file_name("replay"),
    "COGAME_EVENTS_URI": file_name("events"),
    "COGAME_PLAYER_FAILURE_URI": FAILURE_FILE,
    "COGAME_SAVE_TRAJECTORY_URI": "trajectory.jsonl",
}
# These would turn play into a replay, or send logs elsewhere.
_NEVER_SET = ("COGAME_LOAD_REPLAY_URI", "COGAME_LOG_URI")


class Workspace:
    """Writes the config, with fresh tokens. Raises `InputError` if the manifest refuses it."""

    def __init__(self, folder: Path, launch: GameLaunch, job: EpisodeJob) -> None:
        self.folder, self._launch, self._job = folder, launch, job
        self._tokens = [new_token() for _ in job.seats]
        names = [seat.policy for seat in job.seats]
        self.config = seated_config(job.config, launch.manifest, self._tokens, names)
        (folder / "logs").mkdir()
        (folder / "tmp").mkdir()
        (folder / "config.json").write_text(json.dumps(self.config))

    def program(self, slot: int) -> Program:
        program = self._job.seats[slot].build.program
        assert program
        return program

    def log(self, slot: int | None) -> Path:
        """Returns the path of a seat's log, or of the game's for None."""
        return self.folder / file_name("game_logs" if slot is None else "player_logs", slot)

    def game(self, port: int) -> Invocation:
        launch = self._launch
        given = {name: self._uri(file) for name, file in _OUTPUTS.items()} | {
            "TMPDIR": str(self.folder / "tmp"),  # a game's server may leave files there
            "COGAME_HOST": HOST,
            "COGAME_PORT": str(port),
            "COGAME_CONFIG_URI": self._uri("config.json"),
            "COWORLD_EPISODE_ID": str(uuid.uuid4()),
            "COWORLD_GAME_NAME": self._job.game,
            "COWORLD_GAME_VERSION": launch.version,
        }
        if launch.hosts_players:
            given["COGAME_PLAYER_SEATS_URI"] = self._write_seats()
        return self._invocation(
            launch.command, launch.environment, given, launch.folder, None, port
        )

    def player(self, slot: int, port: int, game_port: int, own_port: int | None) -> Invocation:
        """Makes a seat its own copy of its files, and returns how to start it there."""
        seat, home = self._job.seats[slot], self.folder / "players" / str(slot)
        restore_snapshot(seat.build.files(seat.salt), home)
        artifact = self.folder / file_name("player_artifact", slot)
        given = seat_variables(self._job, slot, port, self._tokens[slot], artifact)
        if own_port:
            given["COWORLD_PLAYER_START_URL"] = f"http://{HOST}:{game_port}/healthz"
        declared = seat.build.variables(seat.salt)
        return self._invocation(self.program(slot).command, declared, given, home, slot, own_port)

    def _invocation(
        self,
        command: list[str],
        declared: dict[str, str],
        given: dict[str, str],
        home: Path,
        slot: int | None,
        port: int | None,
    ) -> Invocation:
        places = {"python": sys.executable, "game": self._launch.folder, "episode": self.folder}
        places |= {"port": str(port)} if port else {}
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("COGAME", "COWORLD"))}
        bypass = ",".join(filter(None, [os.environ.get("no_proxy"), HOST]))
        env = inherited | {"no_proxy": bypass, "PYTHONUNBUFFERED": "1", "PWD": str(home)}
        env |= {k: filled(v, places) for k, v in declared.items() if k not in _NEVER_SET} | given
        argv = [filled(word, places) for word in command]
        return Invocation(argv, self.log(slot), env, home)

    def _uri(self, name: str) -> str:
        return (self.folder / name).as_uri()

    def _write_seats(self) -> str:
        schema = self._launch.environment.get("COGAME_PLAYER_SEATS_SCHEMA", _SEATS_SCHEMAS[0])
        if schema not in _SEATS_SCHEMAS:
            raise InputError(f"The game asks for seats as {schema}, which filmroom cannot write.")
        seats = []
        for slot in range(len(self._job.seats)):
            content, name = _hosted_file(self.program(slot)), f"players/{slot}/file"
            (self.folder / name).parent.mkdir(parents=True)
            (self.folder / name).write_bytes(content)
            seat: dict[str, Any] = {
                "slot": slot,
                "file_uri": self._uri(name),
                "content_hash": f"sha256:{hashlib.sha256(content).hexdigest()}",
                "size_bytes": len(content),
                "log_uri": self.log(slot).as_uri(),
                "artifact_uri": self._uri(file_name("player_artifact", slot)),
            }
            if schema == _SEATS_SCHEMAS[1]:
                seat["annotations_uri"] = self._uri(f"policy_annotations_{slot}.jsonl")
            seats.append(seat)
        document = {"schema": schema, "seats": seats, "player_status_uri": self._uri(PLAYER_STATUS)}
        (self.folder / "player_seats.json").write_text(json.dumps(document))
        return self._uri("player_seats.json")

    def collect(self, into: Path, with_results: bool) -> None:
        """Copies out the evidence, once nothing is running."""
        (into / "logs").mkdir(parents=True, exist_ok=True)
        slots = range(len(self._job.seats))
        for log in map(self.log, (None, *slots)):
            if log.is_file():
                copy_log(log, into / "logs" / log.name)
        for slot in slots:
            copy_artifact(self.folder / file_name("player_artifact", slot), into, slot)
        names = [file_name("replay"), file_name("events"), PLAYER_STATUS]
        if with_results:
            names.append(file_name("results"))
        for name in names:
            if (self.folder / name).is_file():
                shutil.copyfile(self.folder / name, into / name)


def new_token() -> str:
    return TOKEN_PREFIX + secrets.token_hex(16)


def without_tokens(text: str) -> str:
    return re.sub(f"{TOKEN_PREFIX}[0-9a-f]{{32}}", "<token>", text)


def seat_variables(
    job: EpisodeJob, slot: int, port: int, token: str, artifact: Path
) -> dict[str, str]:
    """Returns the environment variables that tell a player how to join its game."""
    seat, slot = job.seats[slot], job.slot_of(slot)
    address = f"ws://{HOST}:{port}/player?slot={slot}&token={token}"
    return {
        "COWORLD_PLAYER_WS_URL": address,
        "COGAMES_ENGINE_WS_URL": address,
        "COWORLD_PLAYER_ARTIFACT_UPLOAD_URL": artifact.as_uri(),
        "FILMROOM_SEED": str(seed_from(*seat.seed_parts(job.seed, slot))),
        "FILMROOM_TRACED": str(int(seat.traced)),
    }


def copy_log(log: Path, target: Path) -> None:
    """Copies the last 10 MiB of a log, with any tokens masked."""
    text = tail_of(log, _MOST_LOG_BYTES).decode(errors="replace")
    target.write_bytes(without_tokens(text).encode())


def copy_artifact(artifact: Path, into: Path, slot: int) -> None:
    """Puts a seat's artifact, if it wrote one, into an episode's folder."""
    if artifact.is_file() and artifact.stat().st_size > _MOST_ARTIFACT_BYTES:
        with (into / file_name("player_logs", slot)).open("a") as log_file:
            log_file.write(f"\nThe artifact was over {_MOST_ARTIFACT_BYTES >> 20} MiB.\n")
    elif artifact.is_file():
        shutil.copyfile(artifact, into / file_name("player_artifact", slot))


def _hosted_file(program: Program) -> bytes:
    """The file to hand a game that hosts its players. A folder becomes a zip, always the same."""
    files = files_under(program.snapshot, program.file or ".")
    if "." in files:
        return content_of(files["."])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, file in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if file.executable else 0o100644) << 16
            archive.writestr(member, content_of(file), zipfile.ZIP_DEFLATED)
    return packed.getvalue()
