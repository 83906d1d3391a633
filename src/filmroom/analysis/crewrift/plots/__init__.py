"""Crewrift's pictures, by name. docs/audit.md says how to read each."""

from collections.abc import Callable
from typing import NamedTuple

from filmroom.analysis.crewrift.plots import beliefs, heatmap, kills, modes, paths, votes
from filmroom.analysis.pictures import Picture, Subject
from filmroom.warehouse.store import Warehouse


class Plot(NamedTuple):
    """A picture's function, and a line on what it shows."""

    draw: Callable[[Warehouse, Subject], Picture]
    about: str


PLOTS = {
    "heatmap": Plot(heatmap.heatmap, "Where a policy spends its time, by role."),
    "kills": Plot(kills.kills, "Kills with their victims, witnesses and sight lines."),
    "paths": Plot(paths.paths, "A seat's rounds, or everyone's way to a tick, coloured by time."),
    "votes": Plot(votes.votes, "Who voted for whom, coloured by the truth."),
    "modes": Plot(modes.modes, "A traced seat's modes along the ticks, with true events."),
    "beliefs": Plot(beliefs.beliefs, "Where a traced seat believed it was, and where it was."),
    "calibration": Plot(beliefs.calibration, "How often a policy's suspicions come true."),
}
