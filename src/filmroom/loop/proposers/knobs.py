"""The `knobs` proposer: the smallest change of declared knobs that looks promising in a screen.

The best screened setting is mostly luck, so the choice is made by a regression over all of them.
Even that overstates its winners, which is why a test follows.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from filmroom._util.units import signed
from filmroom.loop.hypothesis import Change, Data, Hypothesis, Prediction, Variant
from filmroom.loop.progress import PlayerWarning
from filmroom.loop.proposers.probing import ProbeResult, probe
from filmroom.loop.proposers.protocol import Attempt, Proposal, Turn
from filmroom.loop.proposers.screening import ScreenResult, games_are_slow, screen
from filmroom.loop.studies import KnobValues
from filmroom.plugin.knobs import KnobSpec
from filmroom.stats.adjustment import fit_adjustment
from filmroom.stats.evidence import WIN_RATE_DELTA
from filmroom.wire.jobs import KnobValue

_MOST_KNOBS_AT_ONCE = 3
# A screen overstates its winners, so a change must show this many times the effect sought.
_MARGIN_FOR_LUCK = 1.5
_RIDGE_PENALTY = 40.0
_DISCOUNT_PER_FAILED_TEST = 0.25
_CLEAR_MOVE = 0.5  # of a pattern's spread between episodes
_SHARE_PER_LEVER, _MOST_LEVERS = 0.1, 5
_PROBE_SHARE = 0.6  # of a turn's screening, at most

Gains = dict[tuple[str, KnobValue], float]


class _Option(NamedTuple):
    """A change for one role, and what the screens say of it."""

    role: str | None
    change: KnobValues
    gains: Gains
    merits: Gains
    screened: ScreenResult


class KnobProposer:
    """A `Proposer` that screens the champion's knobs, and proposes the best small change."""

    def propose(self, turn: Turn) -> Proposal | None:
        if winner := next((a for a in turn.tried if _awaits_a_joint_test(a, turn)), None):
            return _joint_proposal(turn, winner)
        needs, options = _role_weights(turn), []
        probed = _probed(turn, needs) if games_are_slow(turn) else {}
        needs = {r: need for r, need in needs.items() if r not in probed or probed[r].active}
        on_probes = sum(s.episodes for s in turn.studies.all() if s.deals and s.turn == turn.number)
        for role, need in needs.items():
            knobs = _knobs_of(turn, role)
            knobs = {name: knobs[name] for name in probed[role].active} if probed else knobs
            episodes = int((turn.episodes - on_probes) * need / sum(needs.values()))
            screened = screen(turn, role, knobs, episodes)
            current, effect = turn.champion.build.knobs, turn.goal.effect or WIN_RATE_DELTA
            gains = _gains(screened, [sample.outcome for sample in screened.samples], current)
            merits = _gains(screened, screened.scores(), current)
            if change := _smallest_change(merits, gains, _tried(turn), effect):
                options.append(_Option(role, change, gains, merits, screened))
        best = max(options, key=lambda option: _expected_gain(turn, option), default=None)
        if probed and not needs:
            turn.studies.listener(
                PlayerWarning(f"No knob of {turn.champion.label} changed any game.")
            )
        return best and _proposal_from(turn, best, probed.get(best.role))


def _knobs_of(turn: Turn, role: str | None) -> dict[str, KnobSpec]:
    return {name: spec for name, spec in turn.knobs.items() if _affects(spec.role, role)}


def _probed(turn: Turn, roles: Collection[str | None]) -> dict[str | None, ProbeResult]:
    episodes = int(_PROBE_SHARE * turn.episodes / max(len(roles), 1))
    return {role: probe(turn, role, _knobs_of(turn, role), episodes) for role in roles}


def _expected_gain(turn: Turn, option: _Option) -> float:
    """What a change may really gain, to choose between roles.

    Several small gains are likelier to be luck than one clear one, and each failed test in a role
    shows that its screens overstate gains.
    """
    samples, current, total = option.screened.samples, turn.champion.build.knobs, 0.0
    outcomes, gains = [sample.outcome for sample in samples], option.gains
    if games_are_slow(turn):
        outcomes, gains = option.screened.scores(), option.merits
    noise = float(np.var(outcomes))
    for name, value in option.change.items():
        counts = (sum(s.setting[name] == each for s in samples) for each in (value, current[name]))
        doubt, gain = 2 * noise * sum(1 / max(n, 1) for n in counts), gains[name, value]
        total += gain**3 / ((gain**2 + doubt) or 1)
    misses = sum((a.baseline, a.role) == (turn.champion.label, option.role) for a in turn.tried)
    return total * _DISCOUNT_PER_FAILED_TEST**misses


def _affects(knob_role: str | None, role: str | None) -> bool:
    return role is None or knob_role in (None, role)


def _role_weights(turn: Turn) -> dict[str | None, float]:
    """Each role's share of the screening: more if it trails the field, or shows weaknesses."""
    field = {result.role: result.win_rate or 0 for result in turn.standing if not result.policy}
    own = {result.role: result.win_rate or 0 for result in turn.standing if result.policy}
    needs = {}
    for role in [turn.goal.role] if turn.goal.role else own:
        behind = max(field.get(role, 0) - own.get(role, 1), 0)
        levers = sum(lead.is_lever and lead.role == role for lead in turn.patterns)
        if any(_affects(spec.role, role) for spec in turn.knobs.values()):
            needs[role] = 1 + behind + _SHARE_PER_LEVER * min(levers, _MOST_LEVERS)
    return needs


def _gains(screened: ScreenResult, outcomes: Sequence[float], current: KnobValues) -> Gains:
    """What each value of each knob is estimated to add, against the champion's."""
    settings = [sample.setting for sample in screened.samples]
    if not settings:
        return {}
    seen = dict.fromkeys(item for setting in settings for item in setting.items())

    def features(name: str, value: KnobValue) -> list[str]:
        """A number has one for each step up to it, so neighbouring values share their evidence."""
        if isinstance(value, bool | str):
            return [f"{name} = {value}"]
        steps = (step for knob, step in seen if knob == name and not isinstance(step, str))
        return [f"{name} >= {step}" for step in steps if step <= value]

    rows = [[feature for item in each.items() for feature in features(*item)] for each in settings]
    fit = fit_adjustment(rows, outcomes, penalty=_RIDGE_PENALTY)
    # Where the policy logs its reads, a knob that it never read can only have gained by luck.
    changes = [
        (name, value)
        for name, value in seen
        if value != current[name] and (screened.reads[name] or not screened.reads)
    ]
    changed = fit.predict([features(name, value) for name, value in changes])
    as_is = fit.predict([features(name, current[name]) for name, _ in changes])
    return dict(zip(changes, (changed - as_is).tolist(), strict=True))


def _tried(turn: Turn) -> list[KnobValues]:
    return [attempt.knobs for attempt in turn.tried if attempt.baseline == turn.champion.label]


def _smallest_change(
    merits: Gains, gains: Gains, tried: Sequence[KnobValues], effect: float
) -> KnobValues | None:
    """The fewest knobs whose `gains` are enough, or else up to three. `merits` says which."""
    leaders = sorted(merits, key=lambda item: (-merits[item], repr(item)))
    best, most = None, -np.inf
    for size in range(1, _MOST_KNOBS_AT_ONCE + 1):
        for items in combinations(leaders[: 4 * _MOST_KNOBS_AT_ONCE], size):
            change, merit = dict(items), sum(merits[item] for item in items)
            if len(change) == size and merit > most and change not in tried:
                best, most = change, merit
        if best and sum(gains[item] for item in best.items()) >= _MARGIN_FOR_LUCK * effect:
            break
    return best


def _still_to_add(attempt: Attempt, turn: Turn) -> KnobValues:
    """An attempt's changes, but for knobs that the champion has set since, or no longer has."""
    before = turn.studies.context.policies.find(attempt.baseline or "").build.knobs
    return {
        name: value
        for name, value in attempt.knobs.items()
        if turn.champion.build.knobs.get(name) == before.get(name)
        and name in turn.knobs
        and turn.knobs[name].allows(value)
    }


def _awaits_a_joint_test(attempt: Attempt, turn: Turn) -> bool:
    """Whether it won against an earlier champion, but another change was promoted."""
    if attempt.verdict != "signal" or attempt.promoted or attempt.baseline == turn.champion.label:
        return False
    change = _still_to_add(attempt, turn)
    later = turn.tried[turn.tried.index(attempt) + 1 :]
    retried = any(other.knobs == change and other.baseline != attempt.baseline for other in later)
    return bool(change) and not retried


def _joint_proposal(turn: Turn, winner: Attempt) -> Proposal:
    pattern = (
        f"{winner.candidate} beat {winner.baseline} in {winner.hypothesis}: {winner.result}. "
        f"{turn.champion.label} won separately, and good changes can interfere."
    )
    null = "The two changes overlap or interfere, so together they gain nothing more."
    return _proposal(turn, _still_to_add(winner, turn), winner.role, pattern, null, None)


def _proposal_from(turn: Turn, option: _Option, probed: ProbeResult | None) -> Proposal:
    role, change, gains, _, screened = option
    metric = turn.studies.context.catalog[turn.goal.objective]
    sign, where = (1 if metric.higher_is_better else -1), f" as {role}" if role else ""
    rates = {result.policy: result.win_rate for result in turn.standing if result.role == role}
    label, words = turn.champion.label, []
    if rates.get(None) is not None and rates.get(label) is not None:
        words.append(f"{label} wins {rates[label]:.0%}{where}, and the field {rates[None]:.0%}.")
    for place, lead in enumerate(screened.guides):
        moves = [sample.guides[place] for sample in screened.samples]
        on_pattern = _gains(screened, moves, turn.champion.build.knobs)
        if sum(on_pattern[item] for item in change.items()) > _CLEAR_MOVE * np.std(moves):
            words.append(f"{lead.seen} In the screen, the change moved it {lead.direction}.")
            break
    effects = "; ".join(
        f"{_moved(turn, name, value)} went with {signed(sign * gains[name, value], metric.unit)}"
        for name, value in change.items()
    )
    words.append(
        f"In {len(screened.samples)} screening episodes{where}, {effects} in {metric.name}."
    )
    if probed and probed.idle and probed.games:
        words.append(
            f"Left out, as they changed none of {probed.games} games{where}: "
            f"{', '.join(probed.idle)}."
        )
    null = f"The screen found noise, and {metric.name}{where} does not improve."
    most_read = max(change, key=lambda name: screened.reads[name])
    # A knob that is seldom read could miss every episode of a smoke run.
    is_read_often = screened.reads[most_read] >= 0.8 * len(screened.samples)
    event = f"knob.{most_read}={json.dumps(change[most_read])}" if is_read_often else None
    return _proposal(turn, change, role, " ".join(words), null, event)


def _moved(turn: Turn, name: str, value: KnobValue) -> str:
    return f"{name} from {json.dumps(turn.champion.build.knobs[name])} to {json.dumps(value)}"


def _proposal(
    turn: Turn,
    change: Mapping[str, KnobValue],
    role: str | None,
    pattern: str,
    null: str,
    activation: str | None,
) -> Proposal:
    about = (f"{name}: {(turn.knobs[name].about or 'undescribed').rstrip('.')}." for name in change)
    summary = f"Change {', '.join(_moved(turn, *item) for item in change.items())}."
    hypothesis = Hypothesis(
        pattern=pattern,
        mechanism=" ".join(about),
        change=Change(summary=summary, variants=[Variant(knobs=dict(change))]),
        prediction=Prediction(role=role, null=null),
        data=Data(activation=activation),
    )
    return Proposal("-".join(change), hypothesis)
