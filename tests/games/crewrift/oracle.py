"""The state hash in plain Python, with none of the kernel's short cuts."""

_GAME = """tick phase winner game_over_timer reveal_timer play_start_tick lobby_timer draw was_reset
    next_slot"""
_PLAYER = """x y home_x home_y vel_x vel_y carry_x carry_y last_move_tick facing_left role alive
    connected disconnect_tick kill_cooldown slot colour task_progress active_task tasks_done
    vent_cooldown button_uses last_chat_tick"""


def state_hash(game, task_count):
    players, votes = int(game["player_count"]), game["vote_count"]
    words = [*(game[name] for name in _GAME.split()), players]
    for player in game["players"][:players]:
        words += [
            *(player[name] for name in _PLAYER.split()),
            game["accounts"][player["account"]]["reward"],
        ]
        words += [player["assigned_count"], *player["assigned"][: player["assigned_count"]]]
    words.append(game["body_count"])
    for body in game["bodies"][: game["body_count"]]:
        words += [body["x"], body["y"], body["colour"], body["slot"]]
    words.append(task_count)
    for flags in game["done"][:task_count].tolist():
        words += [players, *(flags >> index & 1 for index in range(players))]
    words += [votes, *game["votes"][:votes], votes, *game["cursors"][:votes]]
    value = 14695981039346656037
    for word in (*words, game["result_timer"], game["vote_timer"], game["ejected"]):
        value = (value ^ int(word) % 2**64) * 1099511628211 % 2**64
    return value
