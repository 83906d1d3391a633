"""`Lab`: opens a lab folder and wires the parts together."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Self

from filmroom.errors import InputError
from filmroom.lab import extra_files, scaffold
from filmroom.lab.facets.audit import AuditFacet
from filmroom.lab.facets.evidence import EvidenceFacet
from filmroom.lab.facets.experiments import ExperimentsFacet
from filmroom.lab.facets.optimizing import OptimizingFacet
from filmroom.lab.facets.patterns import PatternsFacet
from filmroom.lab.facets.upkeep import UpkeepFacet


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
        player: Path | str | None = None,
        python: Path | str | None = None,
        tell: Callable[[str], object] | None = None,
    ) -> Self:
        """Makes a working starter lab, and opens it.

        Args:
            folder: Where.
            game: An installed game. By default Crewrift.
            manifest: In place of `game`, the file of any Coworld manifest.
            server: Makes it a hosted lab, whose policy plays at this address.
            player: The checkout of a Crewrift league player, to be the lab's policy. It may also
                be the player's Dockerfile, or the Python file that starts it.
            python: The interpreter that has that player's packages.
            tell: Is given each sentence on what was found in the player, and what was changed.
        """
        if server and not server.startswith(("http://", "https://")):
            raise InputError(f"{server!r} is no server's address. Start it with https://.")
        root = Path(folder).expanduser()
        if player is not None:
            from filmroom.games.crewrift.league_player import write_player_lab

            if manifest or server or (game or "crewrift").strip().lower() != "crewrift":
                raise InputError(
                    "--player makes a local Crewrift lab. Give no other game, manifest or server."
                )
            for sentence in write_player_lab(root, Path(player), python):
                if tell:
                    tell(sentence)
        elif python is not None:
            raise InputError("--python is the interpreter of a player. Give --player too.")
        else:
            scaffold.write_lab(root, game, Path(manifest) if manifest else None)
        extra_files.add_skills(root)
        lab = cls(root)
        if server:
            league_keys = lab._game.metric_folder().with_name("league.toml")
            extra_files.make_hosted(root, server.rstrip("/"), league_keys)
            return cls(root)
        lab.policy("champion")  # makes the first version of the goal's policy
        return lab
