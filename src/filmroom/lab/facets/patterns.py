"""Ranked patterns, and questions about space and time in order."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Unpack

from filmroom._util.files import read_json, write_atomically
from filmroom.errors import InputError
from filmroom.lab.facets.parts import Parts

if TYPE_CHECKING:
    from filmroom.analysis.patterns import Patterns
    from filmroom.analysis.scope import Scope
    from filmroom.warehouse.store import Tables

_LATEST = "patterns.json"


class PatternsFacet(Parts):
    """Ranked patterns, and questions about space and time in order.

    The results of all but `patterns` are the game's own types, from `filmroom.analysis.<game>`.
    A `policy` is a version, `champion`, or a name for its newest version that has played.
    """

    def patterns(
        self,
        policy: str | None = None,
        *,
        against: Sequence[str] = (),
        role: str | None = None,
        **scope: Unpack[Scope],
    ) -> Patterns:
        """Ranks what sets a policy apart, and keeps the list for `pattern_draft`.

        Args:
            policy: By default the champion.
            against: Any of `leaders`, `wins` and other policies. By default the first two, and
                the version before.
            role: Only this role.
            **scope: As in `survey`.
        """
        from filmroom.analysis.patterns import find_patterns

        found = find_patterns(
            self._warehouse,
            self._catalog,
            self._unless_champion(policy or "champion"),
            [self._unless_champion(other) for other in against],
            self._role_or_any(role),
            scope=scope,
        )
        write_atomically(self._state / _LATEST, json.dumps(asdict(found)))
        return found

    def pattern_draft(self, which: int | str) -> dict[str, Any]:
        """The parts of a hypothesis that follow from one of the latest `patterns`.

        Args:
            which: Its rank, or its metric.
        """
        from filmroom.analysis.drafts import draft_from

        if not (self._state / _LATEST).exists():
            raise InputError("There is no pattern to draft from. Run `filmroom patterns` first.")
        return draft_from(read_json(self._state / _LATEST), str(which))

    def sequence(self, query: str, *, policy: str | None = None, limit: int | None = None) -> Any:
        """The `Matches` of a query such as "A follows B, B dies within 144 ticks"."""
        sequences = self._topic("sequences")
        with self._played_by(policy) as (tables, label):
            return sequences.find_matches(tables, query, label, limit)

    def sequence_phrases(self) -> list[Any]:
        """Each `Phrase` that a query can be made of."""
        return list(self._topic("grammar").PHRASES)

    def save_sequence(
        self, name: str, query: str, *, per: str | None = None, lower_is_better: bool = False
    ) -> Path:
        """Writes a query to `metrics/NAME.sql`: its matches a seat, or per match of `per`."""
        from filmroom.analysis.drafts import sequence_metric

        if not re.fullmatch(r"\w{1,80}", name):
            raise InputError(f"{name!r} cannot name a metric: use letters, digits and underscores.")
        if name in self._catalog:
            raise InputError(f"There is already a metric {name}. Choose another name.")
        with self._warehouse.open() as tables:
            for text in [query] if per is None else [query, per]:
                self._topic("sequences").checked_query(tables, text)
        path = self.root / "metrics" / f"{name}.sql"
        write_atomically(path, sequence_metric(query, per, lower_is_better))
        return path

    def windows(
        self,
        event: str = "kill",
        measure: str = "distance",
        *,
        before: int = 240,
        after: int = 200,
        step: int = 10,
        policy: str | None = None,
        role: str | None = None,
        episodes: int = 1000,
    ) -> Any:
        """`Windows` aligned on an event or a query, over at most the newest `episodes`."""
        windows = self._topic("windows")
        with self._played_by(policy, episodes) as (tables, label):
            span = {"before": before, "after": after, "step": step}
            return windows.aligned_windows(
                tables, event, measure, **span, policy=label, role=self._role_or_any(role)
            )

    def room_flow(
        self,
        *,
        policy: str | None = None,
        role: str | None = None,
        edges: Sequence[int] | None = None,
        map_name: str | None = None,
    ) -> Any:
        """The `Flow` between rooms, in periods split at `edges` ticks since the last meeting."""
        flow = self._topic("flow")
        with self._played_by(policy) as (tables, label):
            return flow.room_flow(
                tables,
                policy=label,
                role=self._role_or_any(role),
                edges=flow.EDGES if edges is None else edges,
                map_name=map_name,
            )

    def intercepts(
        self,
        event: str = "kill",
        *,
        ticks: int = 48,
        policy: str | None = None,
        episodes: int = 1000,
    ) -> Any:
        """The `Intercepts` that led to an event, over at most the newest `episodes`."""
        pursuit = self._topic("pursuit")
        with self._played_by(policy, episodes) as (tables, label):
            return pursuit.intercepts(tables, event, ticks=ticks, policy=label)

    def lead_and_lag(
        self,
        episode_id: str,
        one: int,
        other: int,
        *,
        start: int = 0,
        end: int | None = None,
        most_shift: int = 96,
    ) -> Any:
        """The `LeadLag` between two slots' paths, from tick `start` up to `end`."""
        pursuit = self._topic("pursuit")
        if episode_id not in self._warehouse.entries():
            raise InputError(f"The lab has no episode {episode_id!r}. Import it first.")
        with self._warehouse.open([episode_id]) as tables:
            return pursuit.lead_and_lag(
                tables, episode_id, (one, other), start=start, end=end, most_shift=most_shift
            )

    def _topic(self, name: str) -> ModuleType:
        from filmroom.analysis.topics import game_topic

        return game_topic(self._game, name)

    def _role_or_any(self, word: str | None) -> str | None:
        return self._game.role_named(word) if word else None

    @contextmanager
    def _played_by(
        self, policy: str | None, most: int | None = None
    ) -> Iterator[tuple[Tables, str | None]]:
        """The tables of the newest valid episodes that a policy sat in, and its label."""
        from filmroom.analysis.survey import natural_order

        with self._warehouse.open() as tables:
            versions = self._versions(tables, policy) if policy else []
            label = max(versions, key=natural_order, default=None)
            played = tables.query(
                """
                SELECT episode_id FROM episodes
                SEMI JOIN (FROM seats WHERE $1 IS NULL OR policy = $1) USING (episode_id)
                WHERE valid AND replay_status = 'verified' ORDER BY created_at DESC, episode_id
                """,
                [label],
            )
        if not len(played):
            raise InputError(
                f"{label or 'The lab'} has no valid episode with a verified replay. Bring some "
                "in with `filmroom import`, or play some with `filmroom eval run`."
            )
        with self._warehouse.open(played["episode_id"].to_pylist()[:most]) as tables:
            yield tables, label
