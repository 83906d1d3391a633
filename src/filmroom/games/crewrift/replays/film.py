"""The former name of `history`."""

from filmroom.games.crewrift.replays.history import History as Film
from filmroom.games.crewrift.replays.history import history_of as film
from filmroom.games.crewrift.replays.history import states_at

__all__ = ["Film", "film", "states_at"]
