"""Playing one game on the built-in engine."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from filmroom.errors import InputError
from filmroom.games.crewrift.artifacts.logs import summary_line
from filmroom.games.crewrift.config import playable_config
from filmroom.games.crewrift.kernel import live, routes, state, tape
from filmroom.games.crewrift.kernel.pilot import ORDER
from filmroom.games.crewrift.kernel.playback import HASH
from filmroom.games.crewrift.kernel.senses import SENSES
from filmroom.games.crewrift.kernel.state import PHASE_NAMES, ROLE_NAMES, Array
from filmroom.games.crewrift.play.seat import Seat
from filmroom.games.crewrift.play.ship import world_of
from filmroom.games.crewrift.play.table import Table
from filmroom.games.crewrift.play.views import Rules
from filmroom.games.crewrift.replay import MAX_TICKS, Chat, Join, Replay, clean_chat, encode
from filmroom.games.crewrift.results import results_of
from filmroom.games.crewrift.setup import Setup
from filmroom.games.protocol import PlayedEpisode, Referee
from filmroom.wire.jobs import EpisodeJob

_SEAT_BITS = (1 << state.MAX_PLAYERS) - 1
_OUTCOMES = {state.CREW: "crew_wins", state.IMPOSTER: "imps_win"}


def warm_up(config: Mapping[str, Any]) -> None:
    """Compiles or loads the kernel and charts the map, which a policy's clock must not pay for."""
    setup = Setup.of(playable_config(config))
    world, games = world_of(setup.map), setup.new_game()
    routes.route_to(world.charts, world.distances, 0)
    live.apply_now(games, world.boards, np.zeros(0, tape.CUE))
    live.advance(games, *world, np.zeros(0, ORDER), np.zeros(0, SENSES), np.zeros(1, live.LOG))
    encode(Replay(setup.config, [], [], [], np.zeros(0, tape.CUE), np.zeros(0, HASH)))


def _as_integers(records: Array) -> Array:
    """The same memory as rows of integers, which Python reads and writes far faster."""
    return records.view(np.int64).reshape(len(records), -1)


class Match:
    """The loop between the kernel and the policies of one game."""

    def __init__(self, job: EpisodeJob, referee: Referee) -> None:
        self._job, self._referee = job, referee
        self._setup = Setup.of(playable_config(job.config, job.seed))
        count = len(self._setup.slots)
        if len(job.seats) != count:
            raise InputError(f"The game has {count} seats, and the roster {len(job.seats)}.")
        self._games, self._logs = self._setup.new_game(), np.zeros(1, live.LOG)
        self._game, self._world = self._games[0], world_of(self._setup.map)
        self._orders, self._senses = np.zeros(count, ORDER), np.zeros(count, SENSES)
        self._colours = [colour.name for colour in self._setup.colours[:count]]
        rows = zip(job.seats, _as_integers(self._orders), _as_integers(self._senses), strict=True)
        self._seats = [
            Seat(slot, seat, self._setup.map, self._colours, order, sensed)
            for slot, (seat, order, sensed) in enumerate(rows)
        ]
        self._inputs: list[bytes] = []
        self._hashes: list[bytes] = []
        self._chats: list[Chat] = []
        self._just_said: list[tuple[int, str]] = []
        self._tasks: list[tuple[int, ...]] = []
        self._table: Table | None = None
        self._log = [f"map {self._setup.map.name}, seed {job.seed}"]

    def play(self) -> PlayedEpisode:
        """Plays the game to its end."""
        joins = [Join(0, slot, seat.name, slot) for slot, seat in enumerate(self._setup.slots)]
        self._apply([(0, tape.JOIN, join.place, join.place, join.slot) for join in joins])
        for seat in self._seats:
            self._call(seat, seat.load, self._job.seed)

        arrays = (self._games, *self._world, self._orders, self._senses, self._logs)
        clock, answer = self._games["clock"], 0
        while not answer & live.ENDED:
            answer = live.advance(*arrays)
            tick = clock.item()
            if answer & (live.LOG_FULL | live.ENDED):
                self._empty_log(tick)
            if self._just_said and self._table:
                self._table.show(tick, self._just_said)
                self._just_said = []
            if answer & live.PHASE_CHANGED:
                self._enter_phase(tick)
            if answer & _SEAT_BITS:
                self._ask(tick, [seat for seat in self._seats if answer >> seat.slot & 1])
        return self._evidence(joins)

    def _call(self, seat: Seat, action: Any, *arguments: Any) -> Any:
        answer = self._referee.call(seat.slot, action, *arguments)
        if seat.slot in self._referee.faults:
            # A replay cannot record a disconnect, so the seat stays and presses nothing.
            self._orders[seat.slot] = 0
            self._orders[seat.slot]["think_every"] = live.RETIRED
        return answer

    def _apply(self, cues: list[tuple[int, int, int, int, int]]) -> None:
        live.apply_now(self._games, self._world.boards, np.array(cues, tape.CUE))

    def _ask(self, tick: int, seats: list[Seat]) -> None:
        if self._table is None:
            for seat in seats:
                self._call(seat, seat.play, tick, self._tasks_left(seat.slot))
            return
        for seat in seats:
            text = self._call(seat, seat.meet, self._table.view(seat.slot, tick))
            if text is not None:
                self._say(
                    self._table, tick, seat.slot, clean_chat(text.encode(errors="replace")).strip()
                )

    def _tasks_left(self, slot: int) -> tuple[int, ...]:
        tasks = self._tasks[slot]
        if tasks and self._tasks_done[slot] + len(tasks) > self._setup.config.tasks_per_player:
            done = self._game["done"]
            tasks = self._tasks[slot] = tuple(task for task in tasks if not done[task] >> slot & 1)
        return tasks

    def _say(self, table: Table, tick: int, slot: int, text: str) -> None:
        if text and table.can_speak(slot, tick):
            self._just_said.append((slot, text))
            self._orders["next_ask"] = tick + 1
        self._apply([(tick, tape.CHAT, slot, len(self._chats), bool(text))])
        self._chats.append(Chat(tick, slot, text))

    def _enter_phase(self, tick: int) -> None:
        game, phase = self._game, int(self._game["phase"])
        self._log.append(f"tick {tick}: {PHASE_NAMES[phase]}")
        facts = {}
        if phase == state.GAME_OVER:
            facts["game_over"] = {"outcome": _OUTCOMES[int(game["winner"])]}
        for seat in self._seats:
            self._call(seat, seat.enter_phase, tick, PHASE_NAMES[phase], facts)
        if phase == state.PLAYING and not self._tasks:
            self._start_policies()
        if phase == state.VOTE_RESULT and self._table:
            ejected = None if game["ejected"] == state.NOBODY else int(game["ejected"])
            for seat in self._seats:
                self._call(seat, seat.after_meeting, self._table.view(seat.slot, tick), ejected)
        self._table = Table(game, self._colours) if phase == state.VOTING else None

    def _start_policies(self) -> None:
        config, players = self._setup.config, self._game["players"][: len(self._seats)]
        self._tasks = [
            tuple(sorted(p["assigned"][: p["assigned_count"]].tolist())) for p in players
        ]
        self._tasks_done = players["tasks_done"]
        roles = players["role"].tolist()
        imposters = [slot for slot, role in enumerate(roles) if role == state.IMPOSTER]
        rules = Rules(
            len(roles),
            len(imposters),
            config.tasks_per_player,
            config.task_complete_ticks,
            config.kill_cooldown_ticks,
            config.kill_range,
            config.vote_timer_ticks,
            config.max_ticks,
        )
        for seat, role in zip(self._seats, roles, strict=True):
            shown = role == state.IMPOSTER and config.role_reveal_ticks > 0
            partners = tuple(slot for slot in imposters if shown and slot != seat.slot)
            self._call(seat, seat.start, ROLE_NAMES[role], partners, rules, config.button_calls)
        self._orders["next_ask"] += self._orders["think_every"]

    def _empty_log(self, tick: int) -> None:
        log = self._logs[0]
        self._inputs.append(log["inputs"][: log["input_count"]].tobytes())
        self._hashes.append(log["hashes"][: log["hash_count"]].tobytes())
        log["input_count"] = log["hash_count"] = 0
        if tick > MAX_TICKS:
            raise InputError(f"The game ran past the limit of {MAX_TICKS:,} ticks.")

    def _evidence(self, joins: list[Join]) -> PlayedEpisode:
        hashes = np.empty(int(self._game["clock"]), HASH)
        hashes["tick"] = np.arange(1, len(hashes) + 1)
        hashes["hash"] = np.frombuffer(b"".join(self._hashes), np.uint64)
        inputs = np.frombuffer(bytearray().join(self._inputs), tape.CUE)
        self._log += [f"seat {slot} faulted: {why}" for slot, why in self._referee.faults.items()]
        self._log.append(f"winner: {ROLE_NAMES[self._game['winner']]}")
        for seat in self._seats:
            seat.journal.episode["outcome"] = _OUTCOMES[int(self._game["winner"])]
        return PlayedEpisode(
            results=results_of(self._game, self._setup),
            replay=encode(Replay(self._setup.config, joins, [], self._chats, inputs, hashes)),
            game_log="\n".join(self._log) + "\n",
            log_endings={seat.slot: summary_line(seat.journal.summary()) for seat in self._seats},
            artifacts={s.slot: s.journal.artifact() for s in self._seats if s.journal.traced},
        )
