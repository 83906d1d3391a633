"""Planned episodes as the bodies of hosted batches, which have one roster and one config each."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from filmroom._util.files import digest_of
from filmroom.errors import FilmroomError
from filmroom.loop.design import Design
from filmroom.loop.hosted.league import HostedLeague
from filmroom.loop.hosted.versions import HostedRegistry
from filmroom.loop.hosted_defaults import LOCAL_CHAMPION
from filmroom.loop.settings import Settings
from filmroom.plugin.protocol import Game
from filmroom.wire.jobs import EpisodePlan

_MOST_PER_BATCH = 100


class Request(NamedTuple):
    """A batch to create, and the places of its episodes among the plans."""

    body: dict[str, Any]
    places: list[int]


class Requests:
    """Writes batches for one division."""

    def __init__(
        self, registry: HostedRegistry, league: HostedLeague, game: Game, settings: Settings
    ) -> None:
        self._registry, self._game, self._settings = registry, game, settings
        self._league, self._in_flight = league, settings.hosted.in_flight

    def waves(
        self, plans: Sequence[EpisodePlan], design: Design, title: str, key: str
    ) -> Iterator[list[Request]]:
        """Yields groups of batches to run at once. A block's arms share a group if they fit."""
        arms = max(len({plan.tags["arm"] for plan in plans}), 1)
        size = min(_MOST_PER_BATCH, max(self._in_flight // arms, 1))
        # A salt cannot be sent, but seeds of the platform's choosing do the same.
        matched = design.stint == 1 and not any(any(plan.salts) for plan in plans)
        alike: dict[object, list[int]] = {}
        for place, plan in enumerate(plans):
            seating = json.dumps([plan.tags["arm"], plan.roster, plan.config], sort_keys=True)
            alike.setdefault(place if matched else seating, []).append(place)
        batches = sorted(
            places[start : start + size]
            for places in alike.values()
            for start in range(0, len(places), size)
        )
        wave: list[Request] = []
        for places in batches:
            plan, waiting = plans[places[0]], sum(len(request.places) for request in wave)
            starts_block = plan.tags["arm"] == plans[0].tags["arm"]
            if wave and waiting + len(places) * (arms if starts_block else 1) > self._in_flight:
                yield wave
                wave = []
            body = self._body(plan, design, len(places), matched)
            body |= {"title": title, "idempotency_key": digest_of([key, places, body])[:40]}
            wave.append(Request(body, places))
        if wave:
            yield wave

    def _body(self, plan: EpisodePlan, design: Design, count: int, matched: bool) -> dict[str, Any]:
        # The platform's own config stands, but for what the lab changes on purpose.
        published = self._game.setup.variants(self._settings.map)[design.variant]
        overrides = {
            key: value for key, value in plan.config.items() if published.get(key) != value
        }
        overrides = self._settings.config | overrides
        if matched and self._game.setup.takes_seed:
            overrides["seed"] = plan.seed
        target = {"division_id": self._registry.division.id}
        variant = self._variant_to_ask_for(design)
        return {
            "target": target | ({"variant_id": variant} if variant else {}),
            "roster": [
                {"player": {"policy_ref": self._ref(label)}, "slot": slot}
                for slot, label in enumerate(plan.roster)
            ],
            "num_episodes": count,
            **({"game_config_overrides": overrides} if overrides else {}),
            "private": self._settings.hosted.private,
        }

    def _variant_to_ask_for(self, design: Design) -> str | None:
        """None leaves it to the platform, which knows its league's better than a guess does."""
        if self._settings.variant:
            return design.variant
        stated = self._league.stated_variant
        is_known = stated in self._game.setup.variants(self._settings.map)
        return stated if stated == design.variant or not is_known else None

    def require_variant(self, design: Design, played: str | None) -> None:
        """Stops a campaign whose batches the platform plays by other rules than were planned."""
        if played != design.variant and played in self._game.setup.variants(self._settings.map):
            confirms = self._settings.goal and self._settings.goal.policy == LOCAL_CHAMPION
            raise FilmroomError(
                f"The platform plays {played}, and these games were planned for {design.variant}. "
                f'Set {"confirm." if confirms else ""}variant = "{played}" in filmroom.toml, '
                "and start a new campaign."
            )

    def _ref(self, label: str) -> str:
        """Returns an id, as another owner's name may not resolve. A placeholder keeps its label."""
        if label.endswith(":v0") or not (version_id := self._registry.policy(label).id).int:
            return label
        return str(version_id)
