"""Re-simulating a replay against its hashes, to learn how much of it can be believed."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

import numpy as np

from filmroom._util.units import counted
from filmroom.errors import InputError
from filmroom.games.crewrift.kernel import playback
from filmroom.games.crewrift.kernel.actions import ACTION, CHAT, FLIP, JOIN, LEAVE
from filmroom.games.crewrift.kernel.state import GAME_OVER, LOBBY, ROLE_NAMES, Array, snapshot_of
from filmroom.games.crewrift.replays.format import Replay
from filmroom.games.crewrift.results import results_of
from filmroom.games.crewrift.setup import ERAS, PRESENT, Setup
from filmroom.plugin.replay_reader import ReplayReport, ReplayStatus

MAX_PLAY_TICKS = 100_000
MAX_FLIP_TRIALS = 2**19
# What a search costs besides its trials, and how many records cost as much as the tick itself.
_TRIALS_PER_SEARCH, _ACTIONS_PER_TRIAL = 1024, 32


@dataclass(frozen=True)
class Verification:
    """A replay, and how far re-simulation confirms it.

    Attributes:
        setup: The game under the era of rules that matched furthest.
        actions: The replay's records, plus the connection changes that it left out.
        matched: How many hashes matched. Nothing after them is known.
        final: The game after the last matched hash, as an array of one record.
        gave_up: Whether the search for connection changes reached its limit.
    """

    replay: Replay
    setup: Setup
    actions: Array
    matched: int
    final: Array
    gave_up: bool = False

    @property
    def status(self) -> ReplayStatus:
        if self.diverged_at is not None:
            return "diverged"
        complete = self.final[0]["phase"] == GAME_OVER and not self.replay.cut
        return "verified" if complete else "truncated"

    @property
    def last_tick(self) -> int:
        """The last tick that a hash confirms."""
        return int(self.final[0]["clock"])

    @property
    def diverged_at(self) -> int | None:
        hashes = self.replay.hashes
        return int(hashes["tick"][self.matched]) if self.matched < len(hashes) else None

    @property
    def final_hash(self) -> str | None:
        """The last hash that matched."""
        return f"{self.replay.hashes['hash'][self.matched - 1]:016X}" if self.matched else None

    @property
    def outcome(self) -> str | None:
        """`crew`, `imposter` or `draw`, or None unless the whole replay is verified."""
        if self.status != "verified":
            return None
        return "draw" if self.final[0]["draw"] else ROLE_NAMES[self.final[0]["winner"]]

    def report(self) -> ReplayReport:
        """The verification in a few figures and a line."""
        notes = []
        if self.gave_up:
            notes.append(
                f"the search for lost sockets reached its limit at tick {self.diverged_at}"
            )
        elif self.status == "diverged":
            notes.append(f"no known rules give the hash of tick {self.diverged_at}")
        elif self.status == "truncated":
            notes.append(f"the file is cut short after tick {self.last_tick}")
        flipped = self.actions["value"][self.actions["kind"] == FLIP]
        if flips := int(np.bitwise_count(flipped).sum()):
            notes.append(f"recovered {counted(flips, 'unrecorded connection change')}")
        if self.setup.era != PRESENT:
            notes.append(f"rules from {self.setup.era.name}")
        return ReplayReport(
            self.status,
            self.matched,
            self.diverged_at,
            self.final_hash,
            self.results(),
            "; ".join(notes) or None,
        )

    def results(self) -> dict[str, Any] | None:
        """The game's `results.json`, or None unless the whole replay is verified."""
        if self.status != "verified":
            return None
        games = snapshot_of(self.final)
        playback.apply_last_leaves(games, self.setup.map.board, self.actions)
        return results_of(games[0], self.setup)


def verify(replay: Replay) -> Verification:
    """Re-simulates under each era of the rules in turn, until one matches every hash.

    Raises:
        InputError: The replay's config cannot be played in any era, or its play is too long.
    """
    attempts, refusals = [], []
    for era in ERAS:
        try:
            setup = Setup.of(replay.config, era, (join.name for join in replay.joins))
        except InputError as refusal:  # perhaps only a colour that this era lacks
            refusals.append(refusal)
            continue
        attempts.append(_attempt(replay, setup))
        if attempts[-1].diverged_at is None:
            break
    if not attempts:
        raise refusals[0]
    best = max(attempts, key=lambda attempt: attempt.matched)
    if best.final[0]["was_reset"]:  # the game's own tick counter would have started again
        raise InputError("The replay's hashes go on past the end of its game.")
    if best.final[0]["play_ticks"] > MAX_PLAY_TICKS:
        raise InputError(f"The replay has more than the limit of {MAX_PLAY_TICKS:,} ticks of play.")
    return best


def _attempt(replay: Replay, setup: Setup) -> Verification:
    """Follows the hashes, explaining each mismatch by lost or regained sockets while that works."""
    actions, boards, hashes = actions_of(replay, setup), setup.map.board, replay.hashes
    good, matched, trials_left = setup.new_game(), 0, MAX_FLIP_TRIALS
    while True:
        games = snapshot_of(good)
        ahead = playback.check_hashes(games, boards, actions, hashes[matched:])
        if matched + ahead == len(hashes):
            return Verification(replay, setup, actions, len(hashes), games)
        playback.check_hashes(good, boards, actions, hashes[matched : matched + ahead])
        matched += ahead
        tick = good[0]["clock"]
        # In the lobby a lost socket is recorded, as a leave.
        if hashes["tick"][matched] != tick + 1 or good[0]["phase"] == LOBBY:
            return Verification(replay, setup, actions, matched, good)
        due = bisect_right(actions["tick"], tick) - int(good[0]["next_action"])
        weight = 1 + due // _ACTIONS_PER_TRIAL
        if weight * 2 ** int(good[0]["player_count"]) > trials_left:
            return Verification(replay, setup, actions, matched, good, gave_up=True)
        if not (flips := playback.find_flips(good, boards, actions, hashes[matched:])):
            return Verification(replay, setup, actions, matched, good)
        trials_left -= weight * flips + _TRIALS_PER_SEARCH + len(actions) // _ACTIONS_PER_TRIAL
        actions = np.insert(actions, good[0]["next_action"], (tick, FLIP, 0, flips, 0))


def actions_of(replay: Replay, setup: Setup) -> Array:
    """A replay's records in the order in which they take effect."""
    rare = [
        *((leave.tick, LEAVE, leave.place, 0, 0) for leave in replay.leaves),
        *((j.tick, JOIN, j.place, setup.names.index(j.name), j.slot) for j in replay.joins),
        *((c.tick, CHAT, c.place, line, bool(c.text)) for line, c in enumerate(replay.chats)),
    ]
    actions = np.concatenate([np.array(rare, ACTION), replay.inputs])
    return actions.take(np.lexsort((actions["kind"], actions["tick"])))
