"""What a policy can see of how each house player talks and votes, beside that player's role."""

import random
import re
from collections import defaultdict
from typing import NamedTuple

from scipy.stats import mannwhitneyu

from filmroom.plugin.protocol import EpisodeEvidence
from tests.support import GAME, play

COLOUR = re.compile(r"\b(red|blue|green|pink|orange|yellow|purple|cyan)\b")


class Turn(NamedTuple):
    """One living player in one meeting. Its ticks count from the opening of the vote."""

    is_imposter: bool
    phrases: list[str]
    figures: dict[str, float]


def meetings_of(builds, seeds):
    """Every turn in these games, and how many of the games the crew won."""
    turns, crew_wins = [], 0
    for seed in seeds:
        played = play(random.Random(seed).sample(builds, len(builds)), seed=seed)
        account = GAME.reconstruct(EpisodeEvidence(played.replay))
        crew_wins += account.episode["winner"] == "crew"
        opened = {m["meeting"]: m["voting_tick"] for m in account.tables["meetings"].to_pylist()}
        lines = [e for e in account.tables["events"].to_pylist() if e["kind"] == "chat"]
        for ballot in account.tables["ballots"].to_pylist():
            number, slot = ballot["meeting"], ballot["slot"]
            said = [line for line in lines if (line["meeting"], line["slot"]) == (number, slot)]
            ticks = [line["tick"] - opened[number] for line in said] or [10_000]
            figures = {
                "lines": len(said),
                "first line": ticks[0],
                "last line": ticks[-1],
                "vote": (ballot["tick"] or 10_000) - opened[number],
            }
            phrases = [COLOUR.sub("X", line["text"]) for line in said]
            turns.append(Turn(account.seats[slot]["role"] == "imposter", phrases, figures))
    return turns, crew_wins


def imposter_shares(turns):
    """By phrase: how often an imposter said it, and how often anyone did."""
    counts = defaultdict(lambda: [0, 0])
    for turn in turns:
        for phrase in turn.phrases:
            counts[phrase][0] += turn.is_imposter
            counts[phrase][1] += 1
    return counts


def best_tell(turns):
    """The figure that best tells the roles apart, and its AUC. Chance is 0.5."""
    areas = {}
    for name in turns[0].figures:
        sides = [
            [t.figures[name] for t in turns if t.is_imposter is role] for role in (True, False)
        ]
        area = mannwhitneyu(*sides).statistic / (len(sides[0]) * len(sides[1]))
        areas[name] = max(area, 1 - area)
    return max(areas.items(), key=lambda item: item[1])
