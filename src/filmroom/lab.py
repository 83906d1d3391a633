"""`Lab`: opens a lab folder and wires the parts together."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filmroom import scaffold
from filmroom.facets.audit import AuditFacet
from filmroom.facets.evidence import EvidenceFacet
from filmroom.facets.experiments import ExperimentsFacet
from filmroom.facets.patterns import PatternsFacet
from filmroom.facets.viewing import ViewingFacet
from filmroom.loop.progress import Listener, Working, ignore

if TYPE_CHECKING:
    from filmroom.loop.optimize import Optimization


class Lab(EvidenceFacet, PatternsFacet, AuditFacet, ViewingFacet, ExperimentsFacet):
    """A lab folder. What the command line does, this does from Python.

    Use it in a `with` block, or call `close`, to end its worker processes. Methods raise
    `FilmroomError`. Those that take a while tell their `listener` how they are getting on.

    Args:
        folder: The lab. By default `$FILMROOM_LAB`, else the nearest folder upward that is one.
    """

    @classmethod
    def init(
        cls,
        folder: Path | str = ".",
        *,
        game: str | None = None,
        manifest: Path | str | None = None,
    ) -> Self:
        """Makes a working starter lab, and opens it.

        Args:
            folder: Where.
            game: An installed game. By default Crewrift.
            manifest: In place of `game`, the file of any Coworld manifest.
        """
        scaffold.write_lab(Path(folder).expanduser(), game, Path(manifest) if manifest else None)
        lab = cls(folder)
        lab.policy("champion")  # makes the first version of the goal's policy
        return lab

    def optimize(
        self,
        *,
        iterations: int | None = None,
        budget: int | None = None,
        seed: int | None = None,
        new_campaign: bool = False,
        listener: Listener = ignore,
    ) -> Optimization:
        """Runs the whole loop, or resumes it. The limits and the result cover the campaign."""
        from filmroom.loop.optimize import optimize

        self._require_local()
        with self._changing_record():
            campaign = self._bench.campaign(new=new_campaign, seed=seed)
            result = optimize(self._bench, campaign, iterations, budget, seed, listener)
        listener(Working("Writing the report", 0, 1))
        return replace(result, report=str(self.report()))
