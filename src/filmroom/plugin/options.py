"""What a lab says about its game: the `[process]` table and the manifest. See docs/games.md."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt

from filmroom._util.files import digest_of
from filmroom.wire.documents import Document
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.manifest import Manifest, ManifestPlayer
from filmroom.wire.programs import Command, Program, Startup, Variables
from filmroom.wire.snapshots import take_snapshot

_Role = Annotated[str, Field(min_length=1)]
_HOSTED_LIMIT_SECONDS = 20 * 60


class ProcessSettings(Document):
    """The `[process]` table: the game's own programs, and what its manifest does not say."""

    command: Command = Field(default_factory=list)
    folder: str = "."
    environment: Variables = Field(default_factory=dict)
    players: dict[str, Command] = Field(default_factory=dict)
    expander: Command = Field(default_factory=list)
    seats: PositiveInt | None = None
    roles: list[_Role] | dict[_Role, PositiveInt] = Field(default_factory=list)
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    deterministic: bool | None = None
    relay: bool = True
    start_seconds: PositiveFloat = 60
    episode_seconds: PositiveFloat | None = None
    grace_seconds: PositiveFloat = 30


@dataclass(frozen=True)
class GameLaunch:
    """All that a worker needs to start a game. The command is empty if nobody has given one."""

    command: list[str]
    folder: Path
    environment: dict[str, str]
    manifest: Manifest | None
    settings: ProcessSettings

    @property
    def version(self) -> str:
        """The manifest's version, and a hash of how the game is started."""
        stated = self.manifest.game.version if self.manifest else None
        return f"{stated or 'process'}+{digest_of([self.command, self.environment])[:8]}"

    @property
    def hosts_players(self) -> bool:
        return self.manifest is not None and self.manifest.game.player_runtime == "game-hosted"

    @property
    def episode_seconds(self) -> float:
        stated = self.manifest and self.manifest.episode_timeout_minutes * 60
        return self.settings.episode_seconds or stated or _HOSTED_LIMIT_SECONDS


@dataclass(frozen=True)
class GameOptions:
    """What a game is opened with. Outside a lab, all of it is at its default."""

    root: Path = Path()
    process: ProcessSettings = field(default_factory=ProcessSettings)
    manifest: Manifest | None = None

    @property
    def folder(self) -> Path:
        """Where the game's commands run."""
        return (self.root / Path(self.process.folder).expanduser()).resolve()

    def launch(self) -> GameLaunch:
        runnable = self.manifest.game.runnable if self.manifest else None
        command = self.process.command or with_our_python(runnable.run if runnable else [])
        environment = (runnable.env if runnable else {}) | self.process.environment
        return GameLaunch(command, self.folder, environment, self.manifest, self.process)

    def bundled_players(self) -> dict[str, PolicyBuild]:
        """The manifest's players, and those that `[process.players]` adds or starts otherwise."""
        listed = {plain_name(p.id): p for p in (self.manifest.player if self.manifest else ())}
        commands = {plain_name(name): run for name, run in self.process.players.items()}
        return {
            name: self._build(listed.get(name) or ManifestPlayer(id=name), commands.get(name))
            for name in listed | commands
        }

    def _build(self, player: ManifestPlayer, command: list[str] | None) -> PolicyBuild:
        if player.file and not command and (path := self.folder / player.file).exists():
            snapshot = take_snapshot(path.parent, [path.name])
            return PolicyBuild(program=Program(file=path.name, snapshot=snapshot))
        words, environment = command or with_our_python(player.run), dict(player.env)
        # A player runs in a folder of its own, so what it names in the game's is spelled out.
        if "-m" in words[:-1] and self._has_module(words[words.index("-m") + 1]):
            environment.setdefault("PYTHONPATH", "{game}")
        words = [f"{{game}}/{word}" if self._has_file(word) else word for word in words]
        startup = player.startup and Startup(
            **player.startup.model_dump(include=set(Startup.model_fields))
        )
        return PolicyBuild(program=Program(command=words, startup=startup), environment=environment)

    def _has_file(self, word: str) -> bool:
        looks_relative = re.fullmatch(r"(?=.*[./])[\w.][\w./ -]{0,200}", word)
        return bool(looks_relative) and (self.folder / word).is_file()

    def _has_module(self, module: str) -> bool:
        top = self.folder / module.partition(".")[0][:200]
        return top.is_dir() or Path(f"{top}.py").is_file()


def with_our_python(run: list[str]) -> list[str]:
    """An image's own `python` is, outside it, the one that filmroom is installed in."""
    return ["{python}", *run[1:]] if run[:1] in (["python"], ["python3"]) else run


def plain_name(name: str) -> str:
    """A manifest's name for something, in letters that need no quoting anywhere."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", bare).strip("-_")[:80]
    # Names in other scripts would otherwise all come out alike.
    return plain if plain and bare.isascii() else f"{plain or 'id'}-{digest_of(bare)[:6]}"
