"""Finding metrics by name."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from filmroom._util.display import Displayed, Summary
from filmroom._util.files import read_text
from filmroom._util.units import counted
from filmroom.analysis.metrics.metric import Metric
from filmroom.analysis.metrics.text import after_prelude, header_of
from filmroom.errors import InputError, did_you_mean
from filmroom.plugin.protocol import Game

_COLUMN = """\
-- about: The column {column} of a seat table.
-- numerator: {column}
-- denominator: seats that have a value
-- unit: {column} a seat
-- better: either
SELECT episode_id, slot, value AS numerator
FROM seats LEFT JOIN (FROM seat_results WHERE name = '{column}') USING (episode_id, slot)
"""


class Metrics(Displayed, list[Metric]):
    """A list of metrics that shows as a table."""

    def summary(self) -> Summary:
        rows = [(metric.name, metric.role or "any", metric.unit, metric.about) for metric in self]
        return Summary(
            f"{counted(len(self), 'metric')}.", ("Metric", "Role", "Unit", "About"), rows
        )


class Catalog(Mapping[str, Metric]):
    """The built-in metrics and a lab's own, by name. A file is read when it is asked for."""

    def __init__(
        self, game: Game, own_folder: Path | None = None, columns: Sequence[str] = ()
    ) -> None:
        """`columns` of seat tables are metrics too. A name in use gets `table_` in front."""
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
        taken = self._paths.keys() | self._own.keys()
        self._columns = {f"table_{name}" if name in taken else name: name for name in columns}

    def is_built_in(self, name: str) -> bool:
        return name.partition(":")[0] in self._paths

    def __getitem__(self, name: str) -> Metric:
        if column := self._columns.get(name):
            return Metric.parse(name, _COLUMN.format(column=column.replace("'", "''")), self._game)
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
        return stem in self._paths or stem in self._own or stem in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths | self._own | self._columns)

    def __len__(self) -> int:
        return len(self._paths | self._own | self._columns)

    def readable(self) -> Iterator[Metric]:
        """Yields every metric whose header parses, so that an unfinished one blocks nothing."""
        for name in self:
            with suppress(InputError):
                yield self[name]

    def _source(self, name: str, path: Path) -> str:
        """The file's text with its prelude inserted, so that a registered test stores both."""
        source = read_text(path)
        if (wanted := header_of(name, source).get("with")) is None:
            return source
        preludes = {one.stem: one for one in self._game.metric_folder().glob("preludes/*.sql")}
        if wanted not in preludes:
            hint = did_you_mean(wanted, sorted(preludes)) or "This game has none."
            raise InputError(f"Metric {name}: there is no prelude {wanted!r}. {hint}")
        return after_prelude(source, read_text(preludes[wanted]))
