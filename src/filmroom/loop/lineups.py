"""Pinning the opponents of a goal's fields to versions."""

from filmroom.errors import InputError
from filmroom.loop.design import Design, Lineup
from filmroom.loop.hosting import INCLUDE_THEM, LeagueRules
from filmroom.loop.settings import FieldSettings, Goal, Settings
from filmroom.policies.library import Policies

RIVAL_FIELD = "rival"


def pin_lineups(
    settings: Settings, goal: Goal, policies: Policies, league: LeagueRules | None
) -> tuple[dict[str, Lineup], list[str]]:
    """Returns each field's opponents, and a note on each field that had to do without some."""
    lineups, blend, notes = {}, dict[str, float](), []
    for name, weight in goal.fields.items():
        opponents, left_out = _opponents(settings.fields[name], policies, league)
        if left_out:
            notes.append(
                f"Left out of the field {name}: {', '.join(left_out)}, which private batches may "
                f"not seat (owner_visible). {INCLUDE_THEM}"
            )
        if not opponents:
            raise InputError(f"The field {name} has nobody in it. {notes[-1]}")
        lineups[name] = Lineup(opponents=opponents)
        for label, share in opponents.items():
            blend[label] = blend.get(label, 0) + weight * share / sum(opponents.values())
    if goal.rival:
        if RIVAL_FIELD in lineups:
            raise InputError(
                f"The field name {RIVAL_FIELD!r} is taken by the goal's rival. Rename it."
            )
        rival = policies.find(goal.rival)
        if league and league.refuses(rival):
            raise InputError(f"Private batches may not seat {rival.label}. {INCLUDE_THEM}")
        lineups[RIVAL_FIELD] = Lineup(opponents=blend, always=rival.label)
    return lineups, notes


def _opponents(
    field: FieldSettings, policies: Policies, league: LeagueRules | None
) -> tuple[dict[str, float], list[str]]:
    """A field's weights by label, and the labels that were left out."""
    opponents, left_out = dict[str, float](), list[str]()
    if field.leaderboard:
        if league is None:
            raise InputError(
                "Only a hosted platform has a leaderboard. Name the field's opponents."
            )
        leaders, left_out = league.leaders(field.leaderboard)
        opponents = {leader.label: 1.0 for leader in leaders}
    for ref, share in field.opponents.items():
        version = policies.find(ref)
        if league and league.refuses(version):
            left_out.append(version.label)
        else:
            opponents[version.label] = share
    return opponents, list(dict.fromkeys(left_out))


def refused_in(design: Design, policies: Policies, league: LeagueRules) -> list[str]:
    """Returns a design's opponents for whose sake the platform has refused a batch."""
    seated = {name for each in design.lineups.values() for name in (*each.opponents, each.always)}
    return sorted(n for n in seated if n and league.refuses(policies.find(n), ask=False))
