"""What the local platform knows about the game it hosts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filmroom.errors import InputError
from filmroom.wire.ids import derive_id
from filmroom.wire.jobs import PolicyBuild


@dataclass(frozen=True)
class HostedGame:
    """The one game of a local platform.

    Attributes:
        name: The game's name, as runners know it.
        version: The version of its rules.
        variants: The game config of each variant id. The first is the default.
        seat_count: The seats of a merged config. Raises `InputError` if the config is invalid.
        manifest: The game's Coworld manifest, if it has one.
        viewer_bundle: The folder with the `index.html` of the game's static replay viewer, if any.
        check_policy: Gets a label and its build. Raises `InputError` if that cannot play here.
    """

    name: str
    version: str
    variants: dict[str, dict[str, Any]]
    seat_count: Callable[[dict[str, Any]], int]
    manifest: dict[str, Any] | None = None
    viewer_bundle: Path | None = None
    check_policy: Callable[[str, PolicyBuild], None] = lambda label, build: None

    @cached_property
    def coworld_id(self) -> str:
        """The id that create bodies and episode rows use for this game."""
        return f"cow_{derive_id('coworld', self.name)}"

    def variant(self, variant_id: str | None) -> str:
        """Checks a variant id. None stands for the default."""
        if variant_id is None:
            return next(iter(self.variants))
        if variant_id not in self.variants:
            raise InputError(
                f"{self.name} has no variant {variant_id!r}. It has: {', '.join(self.variants)}."
            )
        return variant_id
