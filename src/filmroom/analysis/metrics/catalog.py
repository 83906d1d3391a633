"""Finding metrics by name."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from filmroom.analysis.metrics.metric import Metric
from filmroom.analysis.metrics.text import after_prelude, header_of
from filmroom.errors import InputError, did_you_mean
from filmroom.files import read_text
from filmroom.games.protocol import Game


class Catalog(Mapping[str, Metric]):
    """The built-in metrics and a lab's own, by name. A file is read when it is asked for."""

    def __init__(self, game: Game, own_folder: Path | None = None) -> None:
        self._game = game
        folders = [Path(__file__).parents[1] / "common_metrics", game.metric_folder()]
        self._paths = {
            path.stem: path for folder in folders for path in sorted(folder.glob("*.sql"))
        }
        self._own = (
            {path.stem: path for path in sorted(own_folder.glob("*.[sS][qQ][lL]"))}
            if own_folder
            else {}
        )

    def __getitem__(self, name: str) -> Metric:
        stem = name.partition(":")[0]
        if stem in self._own and stem in self._paths:
            raise InputError(f"{self._own[stem]} has the name of a built-in metric. Rename it.")
        if not (path := self._own.get(stem) or self._paths.get(stem)):
            hint = did_you_mean(stem, self, listing=False) or "`filmroom metrics` lists them."
            raise InputError(f"There is no metric {name!r}. {hint}")
        metric = Metric.parse(name, self._source(name, path), self._game)
        if name != stem and not metric.each:
            raise InputError(f"Metric {stem} takes no value after a colon. Leave it off.")
        return metric

    def __contains__(self, name: object) -> bool:
        stem = str(name).partition(":")[0]
        return stem in self._paths or stem in self._own

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths | self._own)

    def __len__(self) -> int:
        return len(self._paths | self._own)

    def readable(self) -> Iterator[Metric]:
        """Every metric whose header parses. One that is still being written holds nothing up."""
        for name in self:
            with suppress(InputError):
                yield self[name]

    def _source(self, name: str, path: Path) -> str:
        """The file with its prelude written out, so that a registration freezes both."""
        source = read_text(path)
        if (wanted := header_of(name, source).get("with")) is None:
            return source
        preludes = {one.stem: one for one in self._game.metric_folder().glob("preludes/*.sql")}
        if wanted not in preludes:
            hint = did_you_mean(wanted, sorted(preludes)) or "This game has none."
            raise InputError(f"Metric {name}: there is no prelude {wanted!r}. {hint}")
        return after_prelude(source, read_text(preludes[wanted]))
