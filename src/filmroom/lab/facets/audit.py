"""Belief against truth, and pictures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from filmroom.errors import InputError
from filmroom.lab.facets.parts import Parts

if TYPE_CHECKING:
    from filmroom.analysis.audit import Audit
    from filmroom.analysis.pictures import Picture, Plot
    from filmroom.analysis.scope import Scope


class AuditFacet(Parts):
    """Belief against truth, and pictures."""

    def audit(
        self, *, policies: Sequence[str] = (), episode: str | None = None, **scope: Unpack[Scope]
    ) -> Audit:
        """Checks what policies logged against the replays, in valid and invalid episodes alike.

        Args:
            policies: Only these. A name without a version stands for each of its versions.
            episode: Only this one, by its id or the start of it.
            **scope: As in `survey`.
        """
        from filmroom.analysis.audit import audit_groups

        labels = [label for name in policies for label in self._labels_of(name)]
        return audit_groups(self._selection(scope), labels, self._whole_episode_id(episode))

    def pictures(self) -> dict[str, Plot]:
        """The names that `plot` takes, each with what it is `about` and the options it `takes`."""
        from filmroom.analysis.pictures import plots_of

        return plots_of(self._warehouse)

    def plot(
        self,
        name: str,
        *,
        policy: str | None = None,
        episode: str | None = None,
        tick: int | None = None,
        slot: int | None = None,
        role: str | None = None,
        map_name: str | None = None,
        event: str | None = None,
    ) -> Picture:
        """Draws one of `pictures`, and writes no file.

        Args:
            name: Which picture.
            policy: Whose play to show; a bare name is its newest version. By default everyone's.
            episode: One game, by its id or the start of it. A picture that needs one otherwise
                takes a game that the policy lost.
            tick: The moment in that game.
            slot: The seat in that game. By default the policy's.
            role: Only seats in this role.
            map_name: Only games on this map. By default the one most played on.
            event: The kind of event that `windows` aligns on.
        """
        from filmroom.analysis.pictures import Subject, named_picture
        from filmroom.analysis.survey import natural_order

        label = max(self._labels_of(policy), key=natural_order) if policy else None
        episode_id, role = self._whole_episode_id(episode), role and self._game.role_named(role)
        subject = Subject(label, episode_id, tick, slot, role, map_name, event)
        if (kind := self.pictures().get(name)) and (ignored := kind.ignored(subject)):
            raise InputError(f"The picture {name} does not take --{ignored[0]}. Leave it out.")
        return named_picture(self._warehouse, name, subject)

    def _labels_of(self, name: str) -> list[str]:
        with self._warehouse.open() as tables:
            return self._versions(tables, name)
