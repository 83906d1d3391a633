"""Counting a seat's cooldowns, of which the game shows only one, and only in whole percent."""

from filmroom.games.crewrift.kernel.basics import within
from filmroom.games.crewrift.kernel.frame import percent_of
from filmroom.games.crewrift.kernel.jit import inner
from filmroom.games.crewrift.kernel.senses import LONGEST_STEP
from filmroom.games.crewrift.kernel.state import VENT_COOLDOWN_TICKS, Board, KernelRecord, layout

# `waited` is the ticks since the kill's cooldown began, and `percent` the bar's last reading.
COOLDOWNS = layout("waited percent is_length_shown")


@inner
def has_vented(seat: KernelRecord, board: Board) -> bool:
    """Whether the seat has just jumped from beside a vent to the vent that it leads to."""
    now, before = seat.frame, seat.senses
    if within(now, before, LONGEST_STEP + 2) or not (now.is_imposter and now.alive):
        return False
    for place in range(board.vent_count):
        vent = board.vents[place]
        reach = seat.rules.vent_range + 2 * LONGEST_STEP
        if within(before, vent, reach) and within(now, board.vents[vent.exit], 0):
            return True
    return False


@inner
def _agree_with_bar(count: KernelRecord, rules: KernelRecord, percent: int) -> None:
    """Corrects the count, or the cooldown's length if the game never showed that."""
    length = max(rules.kill_cooldown_ticks, 1)
    if percent_of(count.waited, length) == percent:
        return
    if count.is_length_shown or not count.waited:
        least, most = -(-percent * length // 100), ((percent + 1) * length - 1) // 100
        count.waited = max(min(count.waited, most), least)
    else:
        rules.kill_cooldown_ticks = count.waited * 100 // max(percent, 1) + (percent == 0)


@inner
def count_cooldowns(seat: KernelRecord, turns: int, is_after_meeting: bool, vented: bool) -> None:
    """Puts the cooldowns into a frame of play. `turns` is how many the seat has had since."""
    frame, count, rules = seat.frame, seat.cooldowns, seat.rules
    if frame.is_imposter and seat.senses.alive:
        frame.vent_cooldown = VENT_COOLDOWN_TICKS if vented else max(frame.vent_cooldown - turns, 0)
        count.waited += turns
    if frame.is_imposter and frame.alive:
        if frame.kill_percent < count.percent or (is_after_meeting and frame.was_report):
            count.waited = 0
        count.percent = frame.kill_percent
        _agree_with_bar(count, rules, frame.kill_percent)
    frame.kill_cooldown = max(rules.kill_cooldown_ticks - count.waited, 0)
