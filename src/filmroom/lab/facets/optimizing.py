"""The whole loop."""

from __future__ import annotations

import shlex
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from filmroom.errors import InputError
from filmroom.lab.facets.viewing import ViewingFacet
from filmroom.loop.progress import Listener, Working, ignore, keeping_warnings

if TYPE_CHECKING:
    from filmroom.loop.optimize import Optimization


class OptimizingFacet(ViewingFacet):
    """The whole loop."""

    def optimize(
        self,
        *,
        iterations: int | None = None,
        budget: int | None = None,
        seed: int | None = None,
        proposer: str | None = None,
        new_campaign: bool = False,
        hours: float | None = None,
        listener: Listener = ignore,
    ) -> Optimization:
        """Runs the whole loop, or resumes it. The limits and the result cover the campaign.

        Args:
            iterations: The most hypotheses.
            budget: The most episodes. By default the lab's `budget.episodes`.
            seed: The same seed gives the same campaign.
            proposer: What suggests the hypotheses. By default the lab's, or else `knobs`.
            new_campaign: Starts again with the goal as it now stands, on the newest engine.
            hours: The time that this run may take. Alone, it replaces the lab's budget.
            listener: Hears each step.
        """
        from filmroom.loop.experiment.planning import checked_hours
        from filmroom.loop.experiment.trial import UNLIMITED
        from filmroom.loop.optimize import Loop
        from filmroom.loop.proposers.protocol import load_proposer
        from filmroom.loop.studies import Studies

        configured = self._settings.proposer
        name = proposer or configured.name or ("command" if configured.command else "knobs")
        if name == "command" and not configured.command:
            raise InputError('Name the command in filmroom.toml, as [proposer] command = "...".')
        if any(limit is not None and limit < 1 for limit in (iterations, budget)):
            raise InputError("The iterations and the budget must be at least 1.")
        deadline = None if hours is None else time.monotonic() + 3600 * checked_hours(hours)
        budget = budget or (UNLIMITED if deadline else self._settings.budget.episodes)
        chosen, warnings = load_proposer(name), list[str]()
        listener = keeping_warnings(listener, warnings)
        with self._changing_record():
            context = self._uploading_context
            campaign = context.campaign(new=new_campaign, seed=seed)
            studies = Studies(context, campaign, campaign.seed if seed is None else seed, listener)
            result = Loop(studies, chosen, name, iterations, budget, deadline).run()
        listener(Working("Writing the report", 0, 1))
        submit = self._submission(result.champion) if result.champion != result.start else None
        return replace(result, report=str(self.report()), submit=submit, warnings=warnings)

    def preview(
        self, *, budget: int | None = None, seed: int | None = None, new_campaign: bool = False
    ) -> list[dict[str, Any]]:
        """The request bodies that a hosted `optimize` would send next. It spends nothing.

        With no token for the platform, the leaders and the division are stand-ins.
        """
        from filmroom.lab.facets.hosted_parts import HostedParts
        from filmroom.loop.hosted.preview import SignedOutRegister, next_requests
        from filmroom.platform.errors import UnauthorizedError

        if (hosted := self._hosted) is None:
            raise InputError(
                "This lab plays on this machine, and sends no requests. `filmroom eval plan` sizes "
                "a test, and `filmroom init --hosted` makes a hosted lab."
            )
        budget = budget or self._settings.budget.episodes
        connect = partial(self._remote, self._settings.platform)
        try:
            connect()  # this only looks for a token
        except UnauthorizedError:
            hosted = HostedParts(self.root, self._settings, self._game, connect, SignedOutRegister)
        context = replace(self._context, policies=hosted.policies(None))
        return next_requests(context, hosted.requests(), budget, seed, new_campaign)

    def _submission(self, champion: str) -> str | None:
        """Submitting is public and cannot be undone, so it is left to a person."""
        if self._hosted is None:
            return None
        league = self._hosted.register.division.league.id
        server = self._settings.platform
        return shlex.join(["coworld", "submit", champion, "--league", league, "--server", server])
