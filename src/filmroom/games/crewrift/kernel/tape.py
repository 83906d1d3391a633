"""The tape: what was done to a game from outside, in the order in which it takes effect."""

from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.meetings import offer_chat
from filmroom.games.crewrift.kernel.roster import flip_connections, join, leave
from filmroom.games.crewrift.kernel.state import Board, GameState, KernelRecord, layout
from filmroom.games.crewrift.kernel.tick import press

# Cues that are due at the same tick apply in this order.
FLIP, LEAVE, JOIN, INPUT, CHAT = range(5)

# kind    value                           detail
# FLIP    a bit per player index
# JOIN    the account                     the slot asked for
# INPUT   the keys
# CHAT    its place among the chats       1 if any text is left after cleaning
CUE = layout("tick kind index value detail")


@inner
def apply_cue(game: GameState, board: Board, cue: KernelRecord) -> bool:
    """Applies one cue. False if the game would refuse it."""
    if cue.kind == INPUT:
        press(game, cue.index, cue.value)
    elif cue.kind == CHAT:
        offer_chat(game, cue.index, cue.value, cue.detail != 0)
    elif cue.kind == JOIN:
        return cue.index == game.player_count and join(game, board, cue.value, cue.detail)
    elif cue.kind == LEAVE:
        return leave(game, board, cue.index)
    else:
        flip_connections(game, cue.value)
    return True
