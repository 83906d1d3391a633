"""Actions: the joins, leaves, key presses, chat and connection changes that drive a game."""

from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.meetings import offer_chat
from filmroom.games.crewrift.kernel.roster import flip_connections, join, leave
from filmroom.games.crewrift.kernel.state import Board, GameState, KernelRecord, layout
from filmroom.games.crewrift.kernel.tick import press

# Actions that are due at the same tick apply in this order.
FLIP, LEAVE, JOIN, INPUT, CHAT = range(5)

# kind    value                           detail
# FLIP    a bit per index of a player that disconnects or reconnects
# JOIN    the account                     the slot asked for
# INPUT   the keys
# CHAT    its place among the chats       1 if any text is left after cleaning
ACTION = layout("tick kind index value detail")


@inner
def apply_action(game: GameState, board: Board, action: KernelRecord) -> bool:
    """Applies one action. False if the game would refuse it."""
    if action.kind == INPUT:
        press(game, action.index, action.value)
    elif action.kind == CHAT:
        offer_chat(game, action.index, action.value, action.detail != 0)
    elif action.kind == JOIN:
        return action.index == game.player_count and join(game, board, action.value, action.detail)
    elif action.kind == LEAVE:
        return leave(game, board, action.index)
    else:
        flip_connections(game, action.value)
    return True
