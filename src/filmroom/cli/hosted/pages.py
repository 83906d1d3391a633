"""Where `replay-open` finds an episode for filmroom's viewer, and where it puts the page."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filmroom.cli.text import note
from filmroom.errors import InputError

if TYPE_CHECKING:
    from filmroom.lab import Lab
    from filmroom.platform.protocol import Platform
    from filmroom.report.replay import ReplayPage
    from filmroom.wire.episodes import EpisodeRow


@dataclass(frozen=True)
class Pages:
    """Writes a page as the command line asks. Each method returns its address."""

    lab: "Lab | None"
    tick: int | None
    seat: int | None
    out: Path | None

    def from_disk(self, source: str, is_id: bool) -> str | None:
        """Writes the page of an imported episode or a path. None for an id that must be fetched."""
        if self.lab and self.lab.has_replay(source):
            return self._saved(self.lab.replay_page(source, tick=self.tick, seat=self.seat))
        if (path := Path(source)).exists():
            return self._of_files(path)
        if not is_id:
            raise InputError(
                f"There is no file, folder or imported replay called {source}. Name a replay, "
                "an episode's folder, or an id that starts with ereq_."
            )
        return None

    def from_platform(
        self, platform: "Platform", row: "EpisodeRow", *, only_own: bool
    ) -> str | None:
        """Writes the page of a platform's episode. None if filmroom has no viewer for its game."""
        from filmroom.report.replay import viewable_files

        files = viewable_files(platform, row, only_own=only_own)
        return self._of_files(files) if files else None

    def _of_files(self, files: Path | Mapping[str, bytes]) -> str:
        from filmroom.report.replay import page_of

        make = self.lab.replay_page if self.lab else page_of
        return self._saved(make(files, tick=self.tick, seat=self.seat))

    def _saved(self, page: "ReplayPage") -> str:
        from tempfile import mkdtemp

        from filmroom._util.files import write_atomically

        note(*(f"Warning: {warning}" for warning in page.warnings))
        name = f"{page.episode_id}.html"
        if self.out:
            path = self.out / name if self.out.is_dir() else self.out
        elif self.lab:
            path = self.lab.root / "reports" / "replays" / name
        else:
            path = Path(mkdtemp(prefix="filmroom-"), name)
        write_atomically(path, page.html)
        return path.resolve().as_uri()
