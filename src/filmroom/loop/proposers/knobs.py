"""The `knobs` proposer: it screens the declared knobs, and proposes the most promising change."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from filmroom._util.units import counted, signed
from filmroom.loop.experiment.planning import next_alpha
from filmroom.loop.hypothesis import Data
from filmroom.loop.progress import PlayerWarning
from filmroom.loop.proposers.knob_choice import Choice, KnobEffects, gains_in
from filmroom.loop.proposers.knob_focus import knobs_for, role_weights
from filmroom.loop.proposers.knob_follow_ups import follow_up
from filmroom.loop.proposers.knob_wording import moved, proposal_of
from filmroom.loop.proposers.probing import ProbeResult, probe
from filmroom.loop.proposers.protocol import Proposal, Turn
from filmroom.loop.proposers.screening import Screen, games_are_slow
from filmroom.loop.studies import KnobValues
from filmroom.stats.evidence import WIN_RATE_DELTA
from filmroom.stats.planning import resolvable_effect

_CLEAR_MOVE = 0.5  # of a pattern's spread between episodes
_PROBE_SHARE = 0.6  # of a turn's screening, at most
_TEST_SHARE = 0.75  # of the episodes left, for the mean length of a test
_KEPT_SHARE = 2 / 3  # of a chosen change's screened gain, as being chosen flatters it
_OFTEN, _SELDOM = 0.8, 0.5  # of episodes, for a knob to be read in


class KnobProposer:
    """A `Proposer` that screens the champion's knobs, and proposes the best small change."""

    def propose(self, turn: Turn) -> Proposal | None:
        if proposal := follow_up(turn):
            return proposal
        needs = role_weights(turn)
        knobs = {role: knobs_for(turn, role) for role in needs}
        probed: dict[str | None, ProbeResult] = {}
        if needs and games_are_slow(turn):
            episodes = int(_PROBE_SHARE * turn.episodes / len(needs))
            probed = {role: probe(turn, role, knobs[role], episodes) for role in needs}
            knobs = {
                role: {name: knobs[role][name] for name in probed[role].active} for role in needs
            }
            if not (needs := {role: need for role, need in needs.items() if knobs[role]}):
                warning = f"No knob of {turn.champion.label} changed any game."
                turn.studies.listener(PlayerWarning(warning))
        on_probes = sum(s.episodes for s in turn.studies.all() if s.deals and s.turn == turn.number)
        per_need = (turn.episodes - on_probes) / (sum(needs.values()) or 1)
        screens = {r: Screen(turn, r, knobs[r], int(per_need * need)) for r, need in needs.items()}
        while True:
            for screen in screens.values():
                screen.play_generation()
            effects = KnobEffects(turn, {role: screen.result for role, screen in screens.items()})
            choice = effects.best()
            if (choice and choice.is_clear) or all(screen.is_over for screen in screens.values()):
                break
        return _proposal_from(turn, choice, effects, probed.get(choice.role)) if choice else None


def _proposal_from(
    turn: Turn, choice: Choice, effects: KnobEffects, probed: ProbeResult | None
) -> Proposal:
    change, where = choice.change, f" as {choice.role}" if choice.role else ""
    words = [word for role in choice.gains for word in _evidence(turn, role, change, effects)]
    if probed and probed.idle and probed.games:
        words.append(
            f"Left out, as they changed none of {probed.games} games{where}: "
            f"{', '.join(probed.idle)}."
        )
    null = f"The screen found noise, and {turn.goal.objective}{where} does not improve."
    screens = [effects.screens[role] for role in choice.gains]
    episodes = sum(len(screened.samples) for screened in screens)
    reads = {name: sum(screened.reads[name] for screened in screens) / episodes for name in change}
    most_read, data = max(change, key=reads.__getitem__), Data()
    if reads[most_read] >= _OFTEN:  # or it could miss every episode of a smoke run
        data = Data(activation=f"knob.{most_read}={json.dumps(change[most_read])}")
    elif len(change) == 1 and 0 < reads[most_read] < _SELDOM and not _is_matched(turn):
        data = Data(trigger=f"knob.{most_read}")
    proposal = proposal_of(turn, change, choice.role, " ".join(words), null, data)
    return replace(proposal, effect=_effect_to_seek(turn, choice, effects))


def _is_matched(turn: Turn) -> bool:
    return not (turn.studies.context.is_hosted or turn.studies.context.settings.eval.salted)


def _evidence(
    turn: Turn, role: str | None, change: KnobValues, effects: KnobEffects
) -> Iterator[str]:
    """What the diagnosis, the baseline and the screens say of a change in one role."""
    screened, gains = effects.screens[role], effects.gains[role]
    if not (moves := [move for move in change.items() if move in gains]):
        return
    metric = turn.studies.context.catalog[turn.goal.objective]
    sign, where = (1 if metric.higher_is_better else -1), f" as {role}" if role else ""
    results = {result.policy: result for result in turn.standing if result.role == role}
    if (own := results.get(turn.champion.label)) and (field := results.get(None)):
        yield (
            f"{own.policy} won {own.wins} of {counted(own.seats, 'seat')}{where}, and the field "
            f"{field.win_rate or 0:.0%}."
        )
    shown = turn.diagnosis.gains if turn.diagnosis else []
    yield from [row.sentence for row in shown if row.role == role][:1]
    for place, lead in enumerate(screened.guides):
        values = [sample.guides[place] for sample in screened.samples]
        on_pattern = gains_in(screened, values, turn.champion.build.knobs)
        if sum(on_pattern[move] for move in moves) > _CLEAR_MOVE * np.std(values):
            yield f"{lead.seen} In the screen, the change moved it {lead.direction}."
            break
    each = "; ".join(
        f"{moved(turn, *move)} went with {signed(sign * gains[move], metric.unit)}"
        for move in moves
    )
    yield f"In {len(screened.samples)} screening episodes{where}, {each} in {metric.name}."


def _effect_to_seek(turn: Turn, choice: Choice, effects: KnobEffects) -> float:
    """The gain that the screens expect, if the budget can find it and it is worth a test.

    That is so if it adds as much to the whole as the goal's effect would in the rarest role.
    """
    shares = {role: effects.share(role) for role in choice.gains}
    weights = {role: share / sum(shares.values()) for role, share in shares.items()}
    expected = _KEPT_SHARE * sum(weights[role] * gain for role, gain in choice.gains.items())
    variance = sum(weight * effects.screens[role].variance for role, weight in weights.items())
    context, goal = turn.studies.context, turn.goal.effect or WIN_RATE_DELTA
    on_screens = sum(s.episodes for s in turn.studies.all() if s.turn == turn.number and s.heats)
    blocks = _TEST_SHARE * min(turn.left - on_screens, context.settings.budget.test) / 2
    if not variance or blocks <= 0 or turn.goal.role:
        return goal
    rarest = min(turn.studies.campaign.design.role_shares().values())
    findable = resolvable_effect(variance, round(blocks) or 1, alpha=next_alpha(context))
    return float(f"{max(expected, findable, goal * rarest / sum(shares.values())):.2g}")
