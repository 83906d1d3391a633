"""What a player knows as play begins. The game shows few of its settings, and drills show none."""

from collections.abc import Mapping
from typing import NamedTuple

from filmroom.games.crewrift.kernel.seat import SEAT_SETTINGS
from filmroom.games.crewrift.kernel.state import KernelRecord
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.games.crewrift.policy.views import Rules


class KnownSettings(NamedTuple):
    """A game's settings as a player takes them to be. The defaults are the league's."""

    imposters: int = 2
    tasks_per_player: int = 8
    kill_cooldown_ticks: int = 500
    vote_timer_ticks: int = 1200
    max_ticks: int = 10000
    # The game never shows those below.
    button_calls: int = 1
    task_complete_ticks: int = 72
    message_cooldown_ticks: int = 100
    kill_range: int = 20
    report_range: int = 20
    vent_range: int = 16
    motion_scale: int = 256
    accel: int = 76
    max_speed: int = 704
    friction_num: int = 144
    friction_den: int = 256
    stop_threshold: int = 8

    def rules(self, players: int) -> Rules:
        return Rules(
            players,
            self.imposters,
            self.tasks_per_player,
            self.task_complete_ticks,
            self.kill_cooldown_ticks,
            self.kill_range,
            self.vote_timer_ticks,
            self.max_ticks,
        )

    def tell(self, seats: KernelRecord, is_shown: bool) -> None:
        """Gives the settings to `SEAT` records. `is_shown` is whether GameInfo was."""
        seats["rules"] = tuple(getattr(self, name) for name in SEAT_SETTINGS.split())
        seats["cooldowns"]["is_length_shown"] = is_shown


GAME_INFO_SETTINGS = KnownSettings._fields[:5]
# The published configs that skip GameInfo: the three drills, and the one for certification.
_WITHOUT_GAME_INFO = (
    KnownSettings(1, 4, 200, 600, 2000, button_calls=0),
    KnownSettings(1, 2, 300, 600, 3000),
    KnownSettings(1, 12, 500, 600, 4000),
    KnownSettings(2, 1, 800, 120, 300),
)


def known_settings(game_info: Mapping[str, int], players: int, team_tasks: int) -> KnownSettings:
    """Without GameInfo, the crew's count of tasks tells the published configs apart."""
    if game_info:
        return KnownSettings(**game_info)
    for known in _WITHOUT_GAME_INFO:
        if (players - known.imposters) * known.tasks_per_player == team_tasks:
            return known
    return KnownSettings()


class Briefing(NamedTuple):
    """What a policy is told before `start`."""

    role: str
    partners: tuple[int, ...]
    colours: tuple[str, ...]
    rules: Rules
    map: GameMap
