"""Calling a meeting, chat, voting, and carrying out the result."""

from filmroom.games.crewrift.kernel.basics import log, set_target
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.roster import send_home
from filmroom.games.crewrift.kernel.state import (
    DOWN,
    IMPOSTER,
    KEY_A,
    LEFT,
    MEETING_CALL,
    NOBODY,
    NOT_CAST,
    PLAYING,
    RIGHT,
    SKIP,
    UP,
    VOTE_RESULT,
    VOTING,
    Ballot,
    EventKind,
    GameState,
    KernelRecord,
)

MISSED_VOTE_REWARD = -10
_CALL_TICKS = 72
GRACE_TICKS = 48


@inner
def _target_reported_body(game: GameState, event: KernelRecord) -> None:
    if game.reported.slot != NOBODY:
        set_target(event, game.reported)


@inner
def call_meeting(game: GameState, caller: int, body: int) -> None:
    """Starts a meeting about the body at that place in the list, or NOBODY for the button."""
    game.phase = MEETING_CALL
    game.call_timer = _CALL_TICKS
    game.result_timer = game.vote_timer = game.grace_timer = game.vote_count = 0
    game.ejected = NOBODY
    game.caller = caller
    game.reported.slot = NOBODY
    if body != NOBODY:
        found = game.bodies[body]
        game.reported.slot, game.reported.x, game.reported.y = found.slot, found.x, found.y
    _target_reported_body(game, log(game, EventKind.MEETING_CALLED, caller))


@inner
def open_voting(game: GameState) -> None:
    game.phase = VOTING
    game.vote_timer = game.rules.vote_timer_ticks
    game.vote_count = game.player_count
    first_living = 0
    for index in range(game.player_count - 1, -1, -1):
        if game.players[index].alive:
            first_living = index
    for index in range(game.player_count):
        game.votes[index] = NOT_CAST
        game.cursors[index] = first_living
        game.players[index].last_chat_tick = game.tick - game.rules.message_cooldown_ticks
    _target_reported_body(game, log(game, EventKind.VOTING_OPENED, game.caller))


@inner
def offer_chat(game: GameState, index: int, line: int, has_text: bool) -> None:
    """Accepts or rejects a line of chat; the log says which."""
    accepted = game.phase == VOTING and index < game.player_count and has_text
    if accepted:
        player = game.players[index]
        rested = game.tick - player.last_chat_tick >= game.rules.message_cooldown_ticks
        accepted = player.alive != 0 and rested
        if accepted:
            player.last_chat_tick = game.tick
    log(game, EventKind.CHAT if accepted else EventKind.CHAT_REJECTED, index).value = line


@inner
def _record_ballot(game: GameState, index: int, timed_out: bool) -> None:
    account = game.accounts[game.players[index].account]
    vote = game.votes[index]
    event = log(game, EventKind.BALLOT, index)
    if vote == NOT_CAST:
        account.vote_timeout += 1
        account.reward += MISSED_VOTE_REWARD if timed_out else 0
        event.value = Ballot.MISSED.value if timed_out else Ballot.UNCAST.value
    elif vote == SKIP:
        account.vote_skip += 1
        event.value = Ballot.SKIP.value
    elif vote < game.player_count:
        account.vote_players += 1
        event.value = Ballot.PLAYER.value
        set_target(event, game.players[vote])
    else:
        event.value = Ballot.VOID.value


@inner
def _living_votes_for(game: GameState, choice: int) -> int:
    count = 0
    for index in range(game.vote_count):
        count += game.players[index].alive != 0 and game.votes[index] == choice
    return count


@inner
def _tally(game: GameState, timed_out: bool) -> None:
    for index in range(game.vote_count):
        if game.players[index].alive:
            _record_ballot(game, index, timed_out)
    game.ejected = NOBODY
    to_beat = _living_votes_for(game, SKIP) + _living_votes_for(game, NOT_CAST)
    for index in range(game.player_count):
        votes = _living_votes_for(game, index)
        if votes >= to_beat:
            game.ejected = index if votes > to_beat else NOBODY
            to_beat = votes
    event = log(game, EventKind.TALLY, NOBODY)
    if game.ejected != NOBODY:
        set_target(event, game.players[game.ejected])
    game.phase = VOTE_RESULT
    game.result_timer = game.rules.vote_result_ticks


@inner
def _use_ballot(game: GameState, index: int) -> None:
    fresh, skip = game.fresh[index], game.player_count
    direction = (fresh & (DOWN | RIGHT) != 0) - (fresh & (UP | LEFT) != 0)
    cursor = game.cursors[index]
    if direction != 0:
        cursor = (cursor + direction) % (skip + 1)
        while cursor != skip and not game.players[cursor].alive:
            cursor = (cursor + direction) % (skip + 1)
        game.cursors[index] = cursor
    if fresh & KEY_A:
        game.votes[index] = SKIP if cursor >= skip else cursor
        event = log(game, EventKind.VOTE, index)
        if cursor < skip:
            set_target(event, game.players[cursor])
        if _living_votes_for(game, NOT_CAST) == 0:
            game.grace_timer = GRACE_TICKS


@inner
def voting_tick(game: GameState) -> None:
    if game.grace_timer > 0:
        game.grace_timer -= 1
        if game.grace_timer == 0:
            _tally(game, False)
        return
    game.vote_timer -= 1
    if game.vote_timer <= 0:
        _tally(game, True)
        return
    for index in range(game.vote_count):
        if game.players[index].alive and game.votes[index] == NOT_CAST:
            _use_ballot(game, index)


@inner
def carry_out_result(game: GameState) -> None:
    if 0 <= game.ejected < game.player_count and game.players[game.ejected].alive:
        log(game, EventKind.EJECTION, game.ejected)
        game.players[game.ejected].alive = 0
    game.body_count = 0
    resets = game.reported.slot != NOBODY or game.rules.button_resets_kill_cooldowns != 0
    for index in range(game.player_count):
        player = game.players[index]
        send_home(game, player)
        if resets and player.alive and player.role == IMPOSTER:
            player.kill_cooldown = game.rules.kill_cooldown_ticks
    game.phase = PLAYING
