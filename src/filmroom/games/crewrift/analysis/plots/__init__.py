"""Crewrift's pictures, by name. docs/analysis.md says how to read each."""

from filmroom.analysis.pictures import Plot
from filmroom.games.crewrift.analysis.plots import (
    beliefs,
    flow,
    heatmap,
    kills,
    modes,
    paths,
    votes,
    windows,
)

_MANY_GAMES = ("role", "map")
_ONE_GAME = (*_MANY_GAMES, "tick", "slot")

PLOTS = {
    "heatmap": Plot(heatmap.heatmap, "Where a policy spends its time.", (*_MANY_GAMES, "slot")),
    "kills": Plot(kills.kills, "Kills with their victims, witnesses and sight lines.", _ONE_GAME),
    "paths": Plot(
        paths.paths, "A seat's path in each round, or all paths up to a tick.", _ONE_GAME
    ),
    "windows": Plot(
        windows.windows, "How players move before and after an event.", (*_MANY_GAMES, "event")
    ),
    "flow": Plot(flow.flow, "Walks between rooms, by time since the last meeting.", _MANY_GAMES),
    "votes": Plot(votes.votes, "Who voted for whom, coloured by true role.", _MANY_GAMES),
    "modes": Plot(modes.modes, "A traced seat's modes over time, with true events.", _ONE_GAME),
    "beliefs": Plot(beliefs.beliefs, "A traced seat's logged and true positions.", _ONE_GAME),
    "calibration": Plot(beliefs.calibration, "How often a policy's suspicions come true.", ()),
}
