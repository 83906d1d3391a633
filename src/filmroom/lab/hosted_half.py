"""The hosted half of a lab that searches on this machine and has a `[confirm]` table.

It is a hosted lab of its own, with its own record and warehouse, so that no local episode can
reach a hosted verdict, nor a hosted one a local figure.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filmroom.errors import InputError
from filmroom.lab.parts import LabParts
from filmroom.loop.hosted_defaults import LOCAL_CHAMPION, SCRIPT, league_settings
from filmroom.loop.settings import Budget, EvalSettings, FieldSettings, Settings
from filmroom.plugin.protocol import Game

if TYPE_CHECKING:
    from filmroom.loop.context import LoopContext
    from filmroom.loop.record.folder import Record

_FIELD = "league"
_LEADERS = 7


class HostedHalf(LabParts):
    """It shares the `local` half's folder, game, workers and lock."""

    def __init__(self, local: LabParts) -> None:
        self.local_half, self.root, self.game = local, local.root, local.game
        self.settings = _hosted_settings(local.settings, local.game)
        self.engines, self.pool, self.cleanup = None, local.pool, local.cleanup
        self.state = local.state / "confirm"
        self.state.mkdir(exist_ok=True)

    @cached_property
    def record(self) -> Record:
        return self.local_half.confirmations.hosted

    @property
    def report_path(self) -> Path:
        return self.root / "reports" / "hosted.html"

    @contextmanager
    def changing_record(self) -> Iterator[None]:
        with self.local_half.changing_record():
            yield

    def write_findings(self) -> None:
        self.local_half.write_findings()

    def require_own_tests(self) -> None:
        raise InputError(
            "The hosted half of this lab only tests local signals. Leave out --hosted, and after "
            "a promotion run `filmroom confirm`."
        )

    @property
    def context(self) -> LoopContext:
        local = self.local_half
        return replace(super().context, local_champion=lambda: local.context.champion_as_it_is())


def _hosted_settings(local: Settings, game: Game) -> Settings:
    """The local goal, against the league's field and by the league's rules."""
    if (confirm := local.confirm) is None:
        raise InputError(
            "This lab has no hosted half. To confirm its local gains on a hosted platform, add a "
            '[confirm] table to filmroom.toml, with platform = "URL".'
            if local.platform == "local"
            else "This lab plays on a hosted platform already, so it has no hosted half."
        )
    assert local.goal  # `Settings` sees to that
    goal: dict[str, object] = {
        "shape": "tradeoff" if local.goal.shape == "tradeoff" else "league",
        "policy": LOCAL_CHAMPION,
        "metric": local.goal.objective,
        "effect": confirm.effect or local.goal.effect,
        "margin": confirm.margin or local.goal.margin,
        "fields": {},
        "rival": None,
    }
    leaders = confirm.leaderboard or (None if confirm.opponents else _LEADERS)
    return Settings(
        game=local.game,
        platform=confirm.platform,
        variant=confirm.variant,
        map=league_settings(game).get("map", local.map),
        manifest=local.manifest,
        goal=local.goal.model_copy(update=goal),
        fields={_FIELD: FieldSettings(opponents=confirm.opponents, leaderboard=leaders)},
        eval=EvalSettings(seats=confirm.seats, roles=local.eval.roles),
        budget=Budget(
            episodes=confirm.episodes, test=confirm.episodes, credits=local.budget.credits
        ),
        hosted=local.hosted.model_copy(update={"publish": local.hosted.publish or ["sh", SCRIPT]}),
    )
