"""What a coding agent is given to work from: a written brief, pictures, and a form to fill in."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import jinja2

from filmroom._util.files import write_atomically
from filmroom.analysis.pictures import Plotter, Subject, named_picture, plots_of
from filmroom.analysis.turning_points import TurningPoints, turning_points
from filmroom.analysis.win_model import StateReader, models_of
from filmroom.errors import FilmroomError
from filmroom.loop.hypothesis import Hypothesis
from filmroom.loop.proposers.protocol import Turn
from filmroom.loop.record.refuted import without_refuted

BRIEF, HYPOTHESIS = "BRIEF.md", "hypothesis.toml"
_MOMENTS, _MOMENTS_DRAWN = 6, 3
_OVERVIEWS = ("heatmap", "kills", "votes", "flow")


def write_brief(turn: Turn, folder: Path, policy: Path) -> None:
    """Writes the brief, its pictures and a blank hypothesis into the scratch folder."""
    context = turn.studies.context
    worst = None
    if isinstance(context.game.analysis, StateReader):
        models = models_of(context.warehouse)
        worst = turning_points(
            context.warehouse, models, [turn.champion.label], turn.goal.role, _MOMENTS
        )
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters |= {"json": json.dumps, "percent": lambda rate: f"{rate or 0:.0%}"}
    leads, _ = without_refuted(context.record, turn.studies.campaign, turn.patterns)
    text = pages.get_template("brief.md").render(
        turn=turn,
        leads=leads,
        game=context.game.name,
        policy=policy.relative_to(folder),
        is_process=turn.champion.build.program is not None,
        entry=turn.champion.build.folder and turn.champion.build.folder.entry,
        seconds=context.settings.proposer.seconds,
        metrics=sorted(context.catalog),
        worst=worst,
        pictures=dict(_draw(turn, worst, folder)),
    )
    write_atomically(folder / BRIEF, text)
    blank = Hypothesis().model_dump(exclude_none=True)
    blank["data"] = {"activation": ""}
    write_atomically(folder / HYPOTHESIS, Hypothesis.guided_toml(blank))


def _draw(turn: Turn, worst: TurningPoints | None, folder: Path) -> Iterator[tuple[str, str]]:
    """Writes each picture that the episodes allow, and gives its path and caption."""
    warehouse = turn.studies.context.warehouse
    if not isinstance(warehouse.game.analysis, Plotter):
        return
    champion = Subject(turn.champion.label, role=turn.goal.role)
    wanted = {name: (name, champion) for name in _OVERVIEWS if name in plots_of(warehouse)}
    for place, moment in enumerate(worst.moments[:_MOMENTS_DRAWN] if worst else (), 1):
        at = replace(champion, episode_id=moment.episode_id, tick=moment.tick, slot=moment.slot)
        wanted[f"moment-{place}"] = ("paths", at)
    for stem, (name, subject) in wanted.items():
        try:
            picture = named_picture(warehouse, name, subject)
        except FilmroomError:  # nothing to show, or no map to show it on
            continue
        write_atomically(folder / "pictures" / f"{stem}.png", picture.png)
        yield f"pictures/{stem}.png", picture.caption
