"""How players flow between rooms, by the time since the last meeting."""

import math

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from filmroom._util.units import counted
from filmroom.analysis.movement import Period
from filmroom.analysis.pictures import INK, Picture, Subject, drawing
from filmroom.games.crewrift.analysis.flow import room_flow
from filmroom.games.crewrift.analysis.plots import canvas
from filmroom.games.crewrift.analysis.plots.canvas import BLUE, key
from filmroom.games.crewrift.analysis.plots.selection import nothing_to_draw, sample_on_one_map
from filmroom.games.crewrift.maps.library import load_map
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.warehouse.store import Warehouse

_MOST_ARROWS, _SPELLED_OUT, _WIDEST_POINTS, _BEND = 12, 3, 7.0, 0.16


def flow(warehouse: Warehouse, subject: Subject) -> Picture:
    """A map for each period of a round, with arrows for the commonest walks between rooms."""
    map_name, ids = sample_on_one_map(warehouse, subject)
    with warehouse.open(ids) as tables:
        found = room_flow(tables, policy=subject.policy, role=subject.role, map_name=map_name)
    if not (periods := [period for period in found.periods if period.walks]):
        raise nothing_to_draw(subject, "a walk from one room to another")
    who = canvas.who(subject, "everyone")
    title = f"Room flow of {who} on {map_name}, over {counted(found.episodes, 'episode')}"
    columns = min(len(periods), 2)
    rows, game_map = math.ceil(len(periods) / columns), load_map(map_name)
    with drawing(13, 1.2 + rows * (7 if columns == 1 else 4.1)) as figure:
        for place, period in enumerate(periods, 1):
            _draw_period(figure.add_subplot(rows, columns, place), game_map, period)
        arrows = f"the {_MOST_ARROWS} most common walks of each period; wider is more common"
        canvas.frame(figure, title, [key(arrows, ">", BLUE, linestyle="-")])
        caption = f"{title}, by ticks since play began or resumed. Vents and ghosts are left out."
        return canvas.finished(figure, f"flow-{map_name}", caption)


def _draw_period(axes: Axes, game_map: GameMap, period: Period) -> None:
    canvas.draw_floor(axes, game_map, vents=False)
    centres = {room.name: room.centre for room in game_map.rooms}
    for passage in period.passages[:_MOST_ARROWS]:
        width = max(_WIDEST_POINTS * passage.walks / period.passages[0].walks, 0.8)
        arrow = FancyArrowPatch(
            centres[passage.origin],
            centres[passage.destination],
            arrowstyle=f"simple,tail_width={width},head_width={width + 6},head_length=9",
            connectionstyle=f"arc3,rad={_BEND}",  # so that the way back does not hide it
            shrinkA=6,
            shrinkB=6,
            color=BLUE,
            alpha=0.8,
            linewidth=0,
            zorder=5,
        )
        axes.add_patch(arrow)

    canvas.mark(axes, list(centres.values()), "o", INK, 14)
    span = f"{period.start} to {period.end}" if period.end else f"{period.start} or more"
    commonest = (
        f"\n   {passage.walks / period.walks:.0%} {passage.origin} to {passage.destination}"
        for passage in period.passages[:_SPELLED_OUT]
    )
    heading = f"{span} ticks into a round: {counted(period.walks, 'walk')}"
    axes.set_title(heading + "".join(commonest), size=10)
