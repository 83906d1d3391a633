"""Where the `knobs` proposer spends its screening: in which roles, and on which knobs."""

from filmroom.loop.proposers.protocol import Turn
from filmroom.loop.record.diagnoses import FacultyRow
from filmroom.plugin.knobs import KnobSpec
from filmroom.stats.evidence import WIN_RATE_DELTA

_SHARE_PER_LEVER, _MOST_LEVERS = 0.1, 5


def role_weights(turn: Turn) -> dict[str | None, float]:
    """Each role's share of the screening.

    It is larger if the role trails the field or shows weaknesses, and much larger for each gain
    that the diagnosis has shown there.
    """
    field = {result.role: result.win_rate or 0 for result in turn.standing if not result.policy}
    own = {result.role: result.win_rate or 0 for result in turn.standing if result.policy}
    needs = {}
    for role in [turn.goal.role] if turn.goal.role else own:
        behind = max(field.get(role, 0) - own.get(role, 1), 0)
        levers = sum(lead.is_lever and lead.role == role for lead in turn.patterns)
        shown = sum(row.estimate for row in _rows(turn, role) if row.low > 0) / WIN_RATE_DELTA
        if knobs_for(turn, role):
            needs[role] = 1 + behind + _SHARE_PER_LEVER * min(levers, _MOST_LEVERS) + shown
    return needs


def knobs_for(turn: Turn, role: str | None) -> dict[str, KnobSpec]:
    """The knobs that act in a role, but for those of a faculty that is shown to be worth less."""
    rows = _rows(turn, role)
    surely = max((row.low for row in rows), default=0)
    beaten = {row.faculty for row in rows if row.high < surely and surely > 0}
    return {name: s for name, s in _acting(turn, role).items() if s.faculty not in beaten}


def _acting(turn: Turn, role: str | None) -> dict[str, KnobSpec]:
    return {name: s for name, s in turn.knobs.items() if role is None or s.role in (None, role)}


def _rows(turn: Turn, role: str | None) -> list[FacultyRow]:
    """The diagnosis of those of a role's faculties that some knob may reach.

    Once a test there has failed, the points are likely beyond the knobs, and it no longer counts.
    """
    if any(a.baseline == turn.champion.label and a.role in (None, role) for a in turn.tried):
        return []
    reached = {spec.faculty for spec in _acting(turn, role).values()}
    rows = turn.diagnosis.ranked if turn.diagnosis else []
    return [row for row in rows if row.role == role and reached & {None, row.faculty}]
