"""Notices a player that answers a frame after the game has moved on.

A player in lockstep always answers before the first pong, or always between the two. A late answer
looks like the next frame's, unless the engine pauses. Pauses cost time, so they follow only the
1st, 2nd, 4th, 8th answer and so on, in a player's first game.
"""

from filmroom.runners.lockstep.reuse import ObservedBehaviour

_FIRST_FRAME_PAUSE, _SAMPLE_PAUSE, _CHECK_PAUSE = 0.25, 0.05, 0.001
_SLOWED_FRAMES, _SHORTEST_SLOWING, _LONGEST_SLOWING = 24, 0.002, 0.25
_ONE_READ_BYTES = 16 * 2**10  # a larger frame may reach the player before its ping does
_BEFORE_BOTH_PONGS, _AFTER_BOTH_PONGS = 2, 0


class LateAnswerDetector:
    """Follows one seat's frames and answers, and sets `observed.answers_late`."""

    def __init__(self, observed: ObservedBehaviour, is_check: bool, is_paced: bool) -> None:
        self._observed, self._is_check, self._is_paced = observed, is_check, is_paced
        self._timings: set[int] = set()  # the pongs still due at each answer to this frame
        self._usual_timings: set[int] = set()
        self._early_answers = self._answers = self._frames_to_slow = 0
        self._waited_seconds = 0.0  # for all frames but the first

    def record_answer(self, pongs_due: int) -> None:
        self._timings.add(pongs_due)

    def next_pause(self, frame_number: int, waited_seconds: float) -> float:
        """Takes how long a frame's pongs took, and returns how long to keep listening after it."""
        observed = self._observed
        if self._is_check and observed.is_known:
            return _CHECK_PAUSE
        if observed.is_known or observed.answers_late or self._is_paced:
            return 0
        if frame_number == 1:
            return _FIRST_FRAME_PAUSE
        self._waited_seconds += waited_seconds
        seconds_a_frame = self._waited_seconds / (frame_number - 1)
        return max(self._pause_after_early_answer(), self._pause_to_catch_up(seconds_a_frame))

    def end_frame(self, frame_number: int, frame_bytes: int, is_exempt: bool) -> None:
        """Judges this frame's answers, unless the player has said that it is ready or may leave."""
        if self._timings and not (is_exempt or self._is_paced):
            if frame_number > 1 and frame_bytes < _ONE_READ_BYTES:
                self._usual_timings |= self._timings
            if _AFTER_BOTH_PONGS in self._timings or len(self._usual_timings) > 1:
                self._observed.answers_late = True
        self._timings = set()

    def _pause_after_early_answer(self) -> float:
        """An answer before the first pong may be to the frame before."""
        if _BEFORE_BOTH_PONGS not in self._timings:
            return 0
        self._early_answers += 1
        return _SAMPLE_PAUSE if _is_sampled(self._early_answers) else 0

    def _pause_to_catch_up(self, seconds_a_frame: float) -> float:
        """Makes the game slower than the player, from a sampled answer until its next.

        A library with a full queue of frames stops reading, and so holds back the second pong.
        A player that is many frames behind then seems prompt, until it is given time to catch up.
        """
        if self._timings:
            self._answers += 1
            self._frames_to_slow = _SLOWED_FRAMES if _is_sampled(self._answers) else 0
        if not self._frames_to_slow:
            return 0
        self._frames_to_slow -= 1
        return min(2 * seconds_a_frame + _SHORTEST_SLOWING, _LONGEST_SLOWING)


def _is_sampled(count: int) -> bool:
    return count.bit_count() == 1
