"""The report, turning points and the replay viewer."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from filmroom._util.files import write_atomically
from filmroom.errors import InputError
from filmroom.lab.facets.parts import Parts

if TYPE_CHECKING:
    from filmroom.analysis.scope import Scope
    from filmroom.analysis.turning_points import TurningPoints
    from filmroom.analysis.win_model import Models
    from filmroom.report.replay import ReplayPage
    from filmroom.report.status import Status
    from filmroom.server import OwnViewer


class ViewingFacet(Parts):
    """What is opened in a browser, and the moments worth opening."""

    def report(self, **scope: Unpack[Scope]) -> Path:
        """Writes the HTML report and FINDINGS.md, and returns the report's path.

        `scope`, as in `survey`, narrows all but the verdicts, which have their own episodes.
        """
        from filmroom.report.page import report_html

        path = self.root / "reports" / "report.html"
        parts = (self._record, self._warehouse, self._catalog, self._win_models)
        write_atomically(
            path,
            report_html(self.root.name, *parts, is_hosted=self.server_url is not None, scope=scope),
        )
        self._write_findings()
        return path

    def status(self) -> Status:
        """Where the lab stands, and what to do next. It contacts no platform."""
        from filmroom.report.status import status_of

        return status_of(self._settings, self._record, self._warehouse)

    def turning_points(
        self, policy: str, *, role: str | None = None, limit: int = 10
    ) -> TurningPoints:
        """The moments that cost a policy most. With too few episodes, its `note` says so.

        Args:
            policy: `name:vN`, or a name for all of its versions.
            role: Only its seats in this role.
            limit: How many moments to list.
        """
        from filmroom.analysis.turning_points import turning_points

        if limit < 1:
            raise InputError(f"The limit must be at least 1, not {limit}.")
        role = role and self._game.role_named(role)
        with self._warehouse.open() as tables:
            labels = self._versions(tables, policy)
        return turning_points(self._warehouse, self._win_models, labels, role, limit)

    def has_replay(self, episode_id: str) -> bool:
        """Whether `replay_page` can show this imported episode."""
        from filmroom.report.viewer_page import folder_of

        entry = self._warehouse.entries().get(episode_id)
        return bool(entry and entry.replay_digest and folder_of(self._game.name))

    def replay_page(
        self,
        source: str | Path | Mapping[str, bytes],
        *,
        tick: int | None = None,
        seat: int | None = None,
    ) -> ReplayPage:
        """The viewer for one episode as a single page, with this lab's win chance.

        Args:
            source: An imported episode's id, or anything that `report.replay.page_of` takes.
            tick: Where the page opens.
            seat: Whose point of view it opens with.
        """
        from filmroom.analysis.scenes import scene_of
        from filmroom.report.replay import ReplayPage, page_of

        if isinstance(source, str):
            return ReplayPage.of(scene_of(self._warehouse, source, self._win_models), tick, seat)
        return page_of(source, self._win_models, tick=tick, seat=seat)

    @property
    def viewer(self) -> OwnViewer | None:
        """What a server needs to show this game in filmroom's viewer, if there is one."""
        from filmroom.report.viewer_page import folder_of
        from filmroom.server import OwnViewer

        def data(files: Mapping[str, bytes]) -> bytes:
            from filmroom.analysis.scenes import scene_of_files

            return json.dumps(scene_of_files(files, self._win_models)[0]).encode()

        folder = folder_of(self._game.name)
        return OwnViewer(folder, data) if folder else None

    @cached_property
    def _win_models(self) -> Models:
        from filmroom.analysis.win_model import models_of

        return models_of(self._warehouse)
