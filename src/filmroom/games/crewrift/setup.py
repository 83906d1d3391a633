"""Setting up a game before its first tick, under the present rules or older ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from filmroom.errors import InputError
from filmroom.games.crewrift import colours
from filmroom.games.crewrift.config import GameConfig, Slot
from filmroom.games.crewrift.kernel.generator import seed_generator
from filmroom.games.crewrift.kernel.state import (
    GAME,
    MAX_ACCOUNTS,
    MAX_PLAYERS,
    NOBODY,
    SETTINGS,
    Array,
)
from filmroom.games.crewrift.maps.library import load_map
from filmroom.games.crewrift.maps.model import GameMap

MAX_NAME_LENGTH = 1_000


class Era(NamedTuple):
    """A period of the game's rules. A replay's header does not say which it is from."""

    name: str
    palette: colours.Palette
    time_limit_is_draw: bool


PRESENT = Era("present", colours.PRESENT, time_limit_is_draw=False)
ERAS = (
    PRESENT,
    Era("before 2026-07-05", colours.PRESENT, time_limit_is_draw=True),
    Era("before 2026-06-24", colours.OLD, time_limit_is_draw=True),
)


@dataclass(frozen=True)
class Setup:
    """All that is fixed before a game starts.

    Attributes:
        slots: The config's slot table.
        colours: The colour of each of the 16 slots.
        names: The name on each account, in the kernel's order.
    """

    config: GameConfig
    era: Era
    map: GameMap
    slots: list[Slot]
    colours: list[colours.Colour]
    names: list[str]

    @classmethod
    def of(cls, config: GameConfig, era: Era = PRESENT, joining: Iterable[str] = ()) -> Self:
        """Prepares a game that players with the configured names, or those `joining`, may join."""
        slots = config.slot_table()
        seat_colours = list(era.palette)
        for number, slot in enumerate(slots):
            if slot.colour:
                if not (colour := colours.find_colour(era.palette, slot.colour)):
                    raise InputError(f"Game config: {slot.colour!r} is not a colour.")
                seat_colours[number] = colour
        names = list(dict.fromkeys([*(slot.name for slot in slots if slot.name), *joining]))
        if len(names) > MAX_ACCOUNTS:
            raise InputError(f"More than the limit of {MAX_ACCOUNTS} players join this game.")
        if any(len(name) > MAX_NAME_LENGTH for name in names):
            raise InputError(
                f"A player's name is longer than the limit of {MAX_NAME_LENGTH:,} characters."
            )
        game_map = load_map(config.map_name)
        if config.tasks_per_player > len(game_map.tasks):
            raise InputError(
                f"Game config: tasksPerPlayer is above the map's {len(game_map.tasks)}."
            )
        return cls(config, era, game_map, slots, seat_colours, names)

    def new_game(self) -> Array:
        """The empty lobby, as an array of one `GAME` record."""
        games = np.zeros(1, GAME)
        game = games[0]
        game["play_start_tick"] = -1
        game["accounts"]["slot"] = game["accounts"]["role"] = NOBODY
        unconfigured = [Slot("", "", NOBODY, "")] * (MAX_PLAYERS - len(self.slots))
        slots = [
            (
                slot.role,
                colour.id,
                self.names.index(slot.name) if slot.name else NOBODY,
                bool(slot.name or slot.token),
            )
            for slot, colour in zip(self.slots + unconfigured, self.colours, strict=True)
        ]
        settings = (getattr(self.config, setting) for setting in SETTINGS.split())
        game["rules"] = (*settings, self.era.time_limit_is_draw, len(self.slots), slots)
        seed_generator(game["generator"], self.config.seed)
        return games
