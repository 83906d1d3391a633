"""Which version of a built-in engine a lab plays on."""

from pathlib import Path

from filmroom._util.files import read_text, write_atomically
from filmroom.errors import InputError, did_you_mean
from filmroom.loop.settings import Settings
from filmroom.plugin.engine import VersionedEngine


class EngineRecord:
    """The file `record/engines`: those that the lab has been on, one a line, the oldest first.

    A lab without the file is from before there were two, and is on the first.
    """

    def __init__(self, root: Path, engine: VersionedEngine, settings: Settings) -> None:
        self._path, self._engine, self._settings = root / "record" / "engines", engine, settings
        if settings.engine and settings.engine not in engine.versions:
            hint = did_you_mean(settings.engine, engine.versions, likeness=1)
            raise InputError(f"filmroom.toml: there is no engine {settings.engine!r}. {hint}")

    def start_on_newest(self) -> None:
        """For a lab that has nothing stored yet."""
        write_atomically(self._path, f"{self._settings.engine or self._engine.versions[-1]}\n")

    def _history(self) -> list[str]:
        recorded = read_text(self._path).split() if self._path.exists() else []
        return recorded or [self._engine.versions[0]]

    @property
    def oldest(self) -> str:
        """The game's first engine version, which a stored design without a version means."""
        return self._engine.versions[0]

    @property
    def first(self) -> str:
        """The one that the lab was made on, whose house policies its bare names mean."""
        return self._history()[0]

    def version(self, *, newest: bool = False) -> str:
        """The game version of new episodes, or what it would be after `move_to_newest`."""
        recorded = self._engine.versions[-1] if newest else self._history()[-1]
        delay_ticks = self._settings.eval.delay_ticks
        return self._engine.engine_version(self._settings.engine or recorded, delay_ticks)

    def move_to_newest(self) -> None:
        """Does nothing if the settings name an engine."""
        history, newest = self._history(), self._engine.versions[-1]
        if not self._settings.engine and history[-1] != newest:
            write_atomically(self._path, "".join(f"{name}\n" for name in [*history, newest]))
