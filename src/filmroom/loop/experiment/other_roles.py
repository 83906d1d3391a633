"""Checking on matched games that a change to one role leaves the other roles alone."""

from filmroom._util.units import counted
from filmroom.analysis.appearances import Appearance
from filmroom.analysis.measures import Blocks
from filmroom.analysis.validity import Check, scored
from filmroom.loop.record.entries import BASELINE, RegisteredGuardrail, Registration


class OtherRoles:
    """One candidate's blocks beside the baseline's. Without matched games, it claims nothing."""

    def __init__(self, registration: Registration, candidate: Blocks, baseline: Blocks) -> None:
        self._role = registration.only_role if registration.is_matched else None
        self._is_declared = bool(registration.hypothesis.change.role)
        self._pairs = list(zip(scored(candidate), scored(baseline), strict=True))

    def games_differ(self, guardrail: RegisteredGuardrail) -> list[bool] | None:
        """For a guardrail on other roles' wins, whether each block's two games differ."""
        measure = guardrail.measure
        is_outside = all(stratum.role not in (None, self._role) for stratum in measure.strata)
        is_on_wins = measure.metric == "win_rate" and guardrail.against == BASELINE
        return (
            [_differ(*p) for p in self._pairs] if self._role and is_outside and is_on_wins else None
        )

    def contradictions(self) -> list[bool] | bool:
        """Whether each block contradicts `change.role`.

        A knob's role is not the hypothesis's own claim. If it is wrong, the guardrail is played.
        """
        return self._is_declared and [self._is_other(a) and _differ(a, b) for a, b in self._pairs]

    def checks(self) -> list[Check]:
        if not (pairs := [(a, b) for a, b in self._pairs if self._is_other(a)]):
            return []
        games = f"{counted(len(pairs), 'matched game')} in other roles than {self._role}"
        if not (changed := [pair for pair in pairs if _differ(*pair)]):
            return [Check("other_roles", True, f"The change altered none of {games}.")]
        detail = (
            f"The change altered {len(changed)} of {games}: see {changed[0][0].episode_id} and "
            f"{changed[0][1].episode_id}. `filmroom policy check` shows if games fail to repeat."
        )
        return [Check("other_roles", False, detail)]

    def _is_other(self, episode: Appearance) -> bool:
        roles = {episode.role_of(seat) for seat in episode.own}
        return bool(self._role) and roles.isdisjoint({None, self._role})


def _differ(ours: Appearance, theirs: Appearance) -> bool:
    return ours.replay_digest is None or ours.replay_digest != theirs.replay_digest
