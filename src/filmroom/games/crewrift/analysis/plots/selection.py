"""Choosing the episodes, or the one game, that a picture is drawn from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from filmroom.analysis.pictures import Subject
from filmroom.errors import InputError
from filmroom.games.crewrift.maps.library import load_map
from filmroom.games.crewrift.maps.model import GameMap
from filmroom.warehouse.store import Tables, Warehouse

MOST_EPISODES = 300
# Conditions on the table `seats s`, with the parameters of `seat_filter`.
ITS_SEATS = (
    "($policy::TEXT IS NULL OR s.policy = $policy) AND ($role::TEXT IS NULL OR s.role = $role)"
    " AND ($slot::INTEGER IS NULL OR s.slot = $slot)"
)
_WITH_REPLAY = (
    "e.play_ticks > 0 AND ($map::TEXT IS NULL OR e.map = $map) AND if($episode::TEXT IS NULL,"
    " e.valid AND e.replay_status = 'verified', e.episode_id = $episode)"
)


class Need(NamedTuple):
    """What a seat `s` must have to be drawn, in words and as SQL."""

    words: str
    condition: str = "true"
    is_trace: bool = False


PLAY = Need("a replay of play")


class PlottedPlayer(NamedTuple):
    """A seat of one game. `chosen` seats are those that the picture is about."""

    slot: int
    color: str
    role: str | None
    policy: str | None
    chosen: bool

    @property
    def label(self) -> str:
        """Its name on a map."""
        name = f"{self.color}*" if self.chosen else self.color
        return f"{name} (imposter)" if self.role == "imposter" else name

    def __str__(self) -> str:
        return f"{self.policy or 'unknown policy'} as {self.role} ({self.color}, seat {self.slot})"


@dataclass(frozen=True)
class OneGame:
    """One game and its tables. `suited` are the seats that match the subject, the best first."""

    tables: Tables
    episode_id: str
    map_name: str
    end_tick: int
    players: dict[int, PlottedPlayer]
    suited: list[PlottedPlayer]

    @property
    def map(self) -> GameMap:
        """The map. It is loaded only when needed, since its files may not be available."""
        return load_map(self.map_name)

    @property
    def star_note(self) -> str:
        """What to add to a title to explain the star in players' labels."""
        return f"; * is {self.suited[0].policy}" if self.suited[0].chosen else ""

    def file_name(self, picture: str, *details: int | None) -> str:
        """A name that differs between pictures, games, seats and ticks."""
        short = "".join(c for c in self.episode_id.removeprefix("ereq_") if c.isalnum())[:8]
        return "-".join([picture, short, *(str(d) for d in details if d is not None)])


def seat_filter(subject: Subject) -> dict[str, Any]:
    """The parameters of `ITS_SEATS`."""
    return {"policy": subject.policy, "role": subject.role, "slot": subject.slot}


def _episode_filter(subject: Subject) -> dict[str, Any]:
    return seat_filter(subject) | {"map": subject.map, "episode": subject.episode_id}


def episodes_by_map(warehouse: Warehouse, subject: Subject) -> dict[str, list[str]]:
    """The subject's valid, verified episodes, or the one named; the most played map first."""
    with warehouse.open() as tables:
        rows = tables.rows(
            f"""
            SELECT map, list(episode_id ORDER BY episode_id) AS ids FROM episodes e
            WHERE {_WITH_REPLAY}
              AND episode_id IN (SELECT episode_id FROM seats s WHERE {ITS_SEATS})
            GROUP BY map ORDER BY count(*) DESC, map
            """,
            _episode_filter(subject),
        )
    return {row["map"]: row["ids"] for row in rows}


def sample_on_one_map(warehouse: Warehouse, subject: Subject) -> tuple[str, list[str]]:
    """The most played map, and enough of its episodes. Ids are random, so the first will do."""
    for name, ids in episodes_by_map(warehouse, subject).items():
        return name, ids[:MOST_EPISODES]
    raise nothing_to_draw(subject, PLAY.words)


@contextmanager
def open_game(warehouse: Warehouse, subject: Subject, need: Need = PLAY) -> Iterator[OneGame]:
    """The episode named, or else one that has what is needed; a loss, if there is one."""
    with warehouse.open(subject.episode_id and [subject.episode_id]) as tables:
        found = tables.rows(
            f"""
            SELECT episode_id, e.map, e.ticks,
              list(s.slot ORDER BY s.subject IS NOT true, s.role != 'imposter', s.slot) AS slots
            FROM episodes e JOIN seats s USING (episode_id)
            WHERE {_WITH_REPLAY} AND {ITS_SEATS} AND s.role IS NOT NULL AND {need.condition}
            GROUP BY ALL ORDER BY NOT bool_or(s.subject), bool_or(s.win), episode_id LIMIT 1
            """,
            _episode_filter(subject),
        )
    if not found:
        raise nothing_to_draw(subject, need.words, is_trace=need.is_trace)
    episode_id, map_name, last_tick, slots = found[0].values()
    if subject.tick is not None and not 0 <= subject.tick <= last_tick:
        raise InputError(f"That episode runs from tick 0 to {last_tick}. Give a tick between.")
    singled_out = slots if (subject.policy, subject.slot) != (None, None) else ()
    with warehouse.open([episode_id]) as tables:
        seats = tables.rows("SELECT slot, color, role, policy FROM seats ORDER BY slot")
        players = {s["slot"]: PlottedPlayer(**s, chosen=s["slot"] in singled_out) for s in seats}
        over = tables.rows("SELECT tick FROM events WHERE kind = 'phase' AND text = 'GameOver'")
        end_tick = over[0]["tick"] if over else last_tick
        yield OneGame(tables, episode_id, map_name, end_tick, players, [players[s] for s in slots])


def nothing_to_draw(subject: Subject, needed: str, *, is_trace: bool = False) -> InputError:
    """The error for a subject that lacks what its picture needs."""
    parts = {"of": subject.policy, "as": subject.role, "in slot": subject.slot, "on": subject.map}
    seat = "".join(f" {word} {value}" for word, value in parts.items() if value is not None)
    place = f"episode {subject.episode_id}" if subject.episode_id else "a valid episode"
    remedy = (
        "Play traced games with `filmroom eval run --trace 1`, or import artifacts."
        if is_trace
        else "Choose other seats, or import episodes with their replays."
    )
    return InputError(f"Nothing to draw: no seat{seat} has {needed} in {place}. {remedy}")
