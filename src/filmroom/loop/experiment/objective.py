"""The strata that a goal is measured over, and the guardrails that it sets."""

from collections.abc import Mapping

from filmroom.analysis.checks import performance_of
from filmroom.analysis.measures import Stratum
from filmroom.analysis.metrics import Catalog
from filmroom.errors import InputError
from filmroom.loop.design import Design
from filmroom.loop.experiment.history import PastEpisodes
from filmroom.loop.lineups import RIVAL_FIELD
from filmroom.loop.record.entries import BASELINE, RegisteredGuardrail
from filmroom.loop.settings import Goal, GuardrailSetting
from filmroom.plugin.protocol import Game
from filmroom.stats.evidence import WIN_RATE_DELTA


class Objective:
    """A goal, as it applies to one baseline."""

    def __init__(
        self,
        goal: Goal,
        design: Design,
        game: Game,
        catalog: Catalog,
        history: PastEpisodes,
        baseline: str,
    ) -> None:
        self.goal, self.metric = goal, catalog[goal.objective]
        self._design, self._game, self._catalog = design, game, catalog
        self._history, self._baseline = history, baseline
        pinned = {cell.role for cell in design.cells}
        self.roles = {
            r: share for r, share in design.role_shares().items() if r in pinned or None in pinned
        }
        self.fields = self._primary_fields()

    @property
    def effect(self) -> float:
        return self.goal.effect or WIN_RATE_DELTA

    def strata(self, role: str | None, fields: Mapping[str, float] | None = None) -> list[Stratum]:
        """Returns the goal's fields in one role, or in all roles, weighted by their seats."""
        if role and not self.roles.keys() & {role, None}:
            raise InputError(f"The eval in filmroom.toml never gives the policy the role {role}.")
        roles: Mapping[str | None, float] = {role: 1.0} if role else self.roles
        return [
            Stratum(f, r, a * b)
            for f, a in (fields or self.fields).items()
            for r, b in roles.items()
        ]

    def guardrails(self) -> list[RegisteredGuardrail]:
        """Returns guardrails on the win rate in each role and field, and those of `goal.keep`."""
        guardrails = [
            self._wins(f"as {role}" if role else "overall", self.strata(role))
            for role in self.roles
        ]
        if len(self._design.lineups) > 1:
            guardrails += [
                self._wins(f"against {f}", self.strata(None, {f: 1})) for f in self._design.lineups
            ]
        return guardrails + [self.guardrail(guard) for guard in self.goal.keep]

    def guardrail(self, guard: GuardrailSetting) -> RegisteredGuardrail:
        metric = self._catalog[guard.metric]
        role = self._game.role_named(guard.role) if guard.role else metric.role
        measure = self._history.measure(metric, self.strata(role), self._baseline, guard.range)
        return RegisteredGuardrail(
            name=f"{metric.name} as {role}" if role else metric.name,
            measure=measure,
            margin=guard.margin,
        )

    def goal_guard(self, against: str) -> RegisteredGuardrail:
        """Returns the goal itself as a guardrail, for a test of some other metric."""
        measure = self._history.measure(
            self.metric, self.strata(self.goal.role), self._baseline, self.goal.range
        )
        margin = self.goal.margin if self.metric.name == "win_rate" else self.effect
        name = "the goal" if against == BASELINE else "the goal, against the starting policy"
        return RegisteredGuardrail(name=name, measure=measure, margin=margin, against=against)

    def _wins(self, where: str, strata: list[Stratum]) -> RegisteredGuardrail:
        measure = self._history.measure(self._catalog["win_rate"], strata, self._baseline)
        return RegisteredGuardrail(
            name=f"win_rate {where}", measure=measure, margin=self.goal.margin
        )

    def _primary_fields(self) -> dict[str, float]:
        if self.goal.shape == "rival":
            return {RIVAL_FIELD: 1.0}
        if self.goal.shape != "robust":
            return dict(self.goal.fields)
        past, standing = self._history.unselected(self._baseline), {}
        for field in self.goal.fields:
            strata = self.strata(self.goal.role, {field: 1})
            measure = self._history.measure(self.metric, strata, self._baseline, self.goal.range)
            if (
                value := performance_of(past, measure, self._history.values(self.metric)).value
            ) is None:
                raise InputError(
                    f"A robust goal tests the weakest field, and {self._baseline} has no record "
                    f"against {field}. Run `filmroom eval run --policy {self._baseline}` first."
                )
            standing[field] = measure.sign * value
        return {min(standing, key=standing.__getitem__): 1.0}
