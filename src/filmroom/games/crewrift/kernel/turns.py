"""A Playing tick: each player moves, vents, reports, kills and works, in list order."""

from filmroom.games.crewrift.kernel.basics import contains, log, set_target, squared_gap, within
from filmroom.games.crewrift.kernel.endings import end_if_out_of_time, end_if_won
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.meetings import call_meeting
from filmroom.games.crewrift.kernel.movement import move, steering
from filmroom.games.crewrift.kernel.roster import drop_task, halt
from filmroom.games.crewrift.kernel.state import (
    CREW,
    IMPOSTER,
    KEY_A,
    KEY_B,
    MAX_BODIES,
    NOBODY,
    VENT_COOLDOWN_TICKS,
    Board,
    EventKind,
    GameState,
)

KILL_REWARD, TASK_REWARD, IDLE_REWARD = 10, 1, -1
_IDLE_TICKS = 480


@inner
def _vent(game: GameState, board: Board, index: int) -> None:
    player = game.players[index]
    for vent in range(board.vent_count):
        if within(player, board.vents[vent], game.rules.vent_range):
            landing = board.vents[board.vents[vent].exit]
            event = log(game, EventKind.VENT, index)
            event.value, event.target_x, event.target_y = vent, landing.x, landing.y
            player.x, player.y = landing.x, landing.y
            player.vent_cooldown = VENT_COOLDOWN_TICKS
            halt(player)
            return


@inner
def _report_or_press(game: GameState, board: Board, index: int) -> bool:
    player = game.players[index]
    for place in range(game.body_count):
        body = game.bodies[place]
        if body.kill_tick != game.tick and within(player, body, game.rules.report_range):
            call_meeting(game, index, place)
            return True
    if player.button_uses < game.rules.button_calls and contains(board.button, player):
        player.button_uses += 1
        call_meeting(game, index, NOBODY)
        return True
    return False


@inner
def _kill(game: GameState, index: int) -> None:
    killer = game.players[index]
    nearest, least = NOBODY, game.rules.kill_range * game.rules.kill_range + 1
    for other in range(game.player_count):
        player = game.players[other]
        if player.alive and player.role == CREW and squared_gap(killer, player) < least:
            nearest, least = other, squared_gap(killer, player)
    if nearest == NOBODY or game.body_count == MAX_BODIES:
        return
    victim, body = game.players[nearest], game.bodies[game.body_count]
    game.body_count += 1
    victim.alive = 0
    body.x, body.y, body.colour, body.slot = victim.x, victim.y, victim.colour, victim.slot
    body.killer_slot, body.kill_tick = killer.slot, game.tick
    killer.kill_cooldown = game.rules.kill_cooldown_ticks
    game.accounts[killer.account].reward += KILL_REWARD
    game.accounts[killer.account].kills += 1
    set_target(log(game, EventKind.KILL, index), body)


@inner
def _task_at_player(game: GameState, board: Board, index: int) -> int:
    """The lowest of the player's unfinished tasks that it stands in, or -1."""
    player = game.players[index]
    lowest = -1
    for place in range(player.assigned_count):
        task = int(player.assigned[place])
        unfinished = not game.done[task] >> index & 1
        if unfinished and contains(board.tasks[task], player) and not 0 <= lowest < task:
            lowest = task
    return lowest


@inner
def _work(game: GameState, board: Board, index: int, held: int) -> None:
    player = game.players[index]
    steer_x, steer_y = steering(held)
    working = held & KEY_A != 0 and steer_x == 0 and steer_y == 0
    task = _task_at_player(game, board, index) if working else -1
    if task < 0:
        drop_task(player)
        return
    starting = player.active_task != task
    player.active_task = task
    player.task_progress = 1 if starting else player.task_progress + 1
    if player.task_progress >= game.rules.task_complete_ticks:
        game.done[task] |= 1 << index
        player.tasks_done += 1
        player.last_move_tick = game.tick
        game.accounts[player.account].reward += TASK_REWARD
        game.accounts[player.account].tasks += 1
        drop_task(player)
        log(game, EventKind.TASK_COMPLETED, index).value = task
    elif starting:
        log(game, EventKind.TASK_STARTED, index).value = task


@inner
def _take_turn(game: GameState, board: Board, index: int) -> bool:
    """One player's turn. True if it called a meeting, which ends the tick at once."""
    player = game.players[index]
    fresh = int(game.fresh[index])
    held = game.keys[index] | fresh
    start_x, start_y = player.x, player.y
    hunting = player.alive != 0 and player.role == IMPOSTER
    if hunting:
        player.kill_cooldown -= player.kill_cooldown > 0
        player.vent_cooldown -= player.vent_cooldown > 0
    move(game.rules, board, player, held)
    if hunting and fresh & KEY_B and player.vent_cooldown == 0:
        _vent(game, board, index)
    if player.alive and fresh & KEY_A and _report_or_press(game, board, index):
        return True
    if hunting and fresh & KEY_A and player.kill_cooldown == 0:
        _kill(game, index)
    if player.role == CREW:
        _work(game, board, index, held)

    has_work = player.tasks_done < player.assigned_count
    if player.x != start_x or player.y != start_y:
        player.last_move_tick = game.tick
    elif has_work and player.active_task < 0 and game.tick - player.last_move_tick >= _IDLE_TICKS:
        player.last_move_tick = game.tick
        game.accounts[player.account].reward += IDLE_REWARD
        log(game, EventKind.IDLE_PENALTY, index)
    return False


@inner
def playing_tick(game: GameState, board: Board) -> None:
    game.play_ticks += 1
    for index in range(game.player_count):
        if _take_turn(game, board, index):
            return
    end_if_won(game)
    end_if_out_of_time(game)
