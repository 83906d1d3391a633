"""`Lab`: opens a lab folder and wires the parts together."""

from __future__ import annotations

from pathlib import Path
from typing import Self

from filmroom import furnishing, scaffold
from filmroom.errors import InputError
from filmroom.facets.audit import AuditFacet
from filmroom.facets.evidence import EvidenceFacet
from filmroom.facets.experiments import ExperimentsFacet
from filmroom.facets.optimizing import OptimizingFacet
from filmroom.facets.patterns import PatternsFacet
from filmroom.facets.upkeep import UpkeepFacet


class Lab(EvidenceFacet, PatternsFacet, AuditFacet, ExperimentsFacet, OptimizingFacet, UpkeepFacet):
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
        server: str | None = None,
    ) -> Self:
        """Makes a working starter lab, and opens it.

        Args:
            folder: Where.
            game: An installed game. By default Crewrift.
            manifest: In place of `game`, the file of any Coworld manifest.
            server: Makes it a hosted lab, whose policy plays at this address.
        """
        if server and not server.startswith(("http://", "https://")):
            raise InputError(f"{server!r} is no server's address. Start it with https://.")
        root = Path(folder).expanduser()
        scaffold.write_lab(root, game, Path(manifest) if manifest else None)
        furnishing.add_skills(root)
        lab = cls(root)
        if server:
            league_keys = lab._game.metric_folder().with_name("league.toml")
            furnishing.make_hosted(root, server.rstrip("/"), league_keys)
            return cls(root)
        lab.policy("champion")  # makes the first version of the goal's policy
        return lab
