"""Assigning roles and tasks, which is the game's only use of randomness."""

import numpy as np

from filmroom.games.crewrift.kernel.basics import log
from filmroom.games.crewrift.kernel.generator import upto
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.roster import place_around_table
from filmroom.games.crewrift.kernel.state import (
    CREW,
    IMPOSTER,
    MAX_PLAYERS,
    MAX_TASKS,
    NOBODY,
    Array,
    Board,
    EventKind,
    GameState,
    PlayerState,
)

_TASK_SETS_TRIED = 11
_IDEAL_TOUR, _TOUR_TOLERANCE = 1500, 50


@inner
def _assign_roles(game: GameState) -> None:
    count = game.player_count
    wanted = game.rules.imposter_count
    if game.rules.auto_imposter_count:
        wanted = 0 if count < 5 else (count - 3) // 2
    wanted = min(wanted, count - 1)

    open_seats = np.empty(MAX_PLAYERS, np.int64)
    open_count = 0
    for index in range(count):
        player = game.players[index]
        player.role = game.rules.slots[player.slot].role
        wanted -= player.role == IMPOSTER
        if player.role == NOBODY:
            open_seats[open_count] = index
            open_count += 1
    for last in range(open_count - 1, 0, -1):
        other = upto(game.generator, last)
        open_seats[last], open_seats[other] = open_seats[other], open_seats[last]
    for place in range(open_count):
        game.players[open_seats[place]].role = IMPOSTER if place < wanted else CREW


@inner
def _tour_length(board: Board, tasks: Array, size: int) -> int:
    """The length of a tour of the first `size` tasks that always goes to the nearest next."""
    visited = np.zeros(size, np.int64)
    total, here = 0, -1
    for _ in range(size):
        best, shortest = -1, 0
        for place in range(size):
            if visited[place]:
                continue
            task = tasks[place]
            leg = board.steps_from_start[task]
            if here >= 0:
                leg = abs(board.anchors[task, 0] - board.anchors[here, 0])
                leg += abs(board.anchors[task, 1] - board.anchors[here, 1])
            if best < 0 or leg < shortest or (leg == shortest and task < tasks[best]):
                best, shortest = place, leg
        visited[best] = 1
        total += shortest
        here = tasks[best]
    return total


@inner
def _assign_tasks(game: GameState, board: Board, player: PlayerState) -> None:
    size = game.rules.tasks_per_player
    deck = np.empty(MAX_TASKS, np.int64)
    least_error = -1
    for _ in range(_TASK_SETS_TRIED):
        for place in range(board.task_count):
            deck[place] = board.deck[place]
        for place in range(size):
            other = place + upto(game.generator, board.task_count - 1 - place)
            deck[place], deck[other] = deck[other], deck[place]
        error = abs(_tour_length(board, deck, size) - _IDEAL_TOUR)
        if least_error < 0 or error < least_error:
            least_error = error
            for place in range(size):
                player.assigned[place] = deck[place]
        if error <= _TOUR_TOLERANCE:
            break
    player.assigned_count = size


@inner
def assign_roles_and_tasks(game: GameState, board: Board) -> None:
    place_around_table(game, board)
    game.play_ticks = 0
    _assign_roles(game)
    for index in range(game.player_count):
        player = game.players[index]
        game.accounts[player.account].role = player.role
        log(game, EventKind.ROLE_DEALT, index).value = player.role
        if player.role == CREW:
            _assign_tasks(game, board, player)
