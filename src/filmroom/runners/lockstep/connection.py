"""One seat's connection, and how the engine learns that its player has finished with a frame.

League players do not say so. But a player's library answers a ping only when the player lets it
run. So each frame is followed by a ping, and its pong by a second ping: the first pong can leave
before the player has seen the frame, and the second only after the player has answered it. That
fails for a player that thinks while its library runs, unless it also sends the ready message.
"""

import time

from websockets.exceptions import PayloadTooBig
from websockets.frames import CloseCode, Frame, Opcode
from websockets.protocol import State

from filmroom._util.processes import describe_exit
from filmroom.plugin.engine import ProcessEngine
from filmroom.runners.lockstep.late_answers import LateAnswerDetector
from filmroom.runners.lockstep.player import PlayerProcess
from filmroom.runners.lockstep.reuse import ObservedBehaviour
from filmroom.runners.lockstep.settings import PlayerSettings
from filmroom.runners.lockstep.sockets import MOST_MESSAGE_BYTES, PING, SocketServer, WebSocket

_MOST_MESSAGES, _MOST_BYTES = 1000, 2**20  # between two ticks
_MOST_LOG_BYTES, _LOG_CHECK_FRAMES = 256 * 2**20, 64
_READY_SECONDS, _MOST_MISSED_READIES = 1.0, 12
_EXIT_SECONDS = 2.0


class Connection:
    """A `PlayerConnection`.

    Attributes:
        fault: What the player did to fail, as a sentence to put after its name.
        first_frame_seconds: How long its first answer took.
    """

    def __init__(
        self,
        server: SocketServer,
        process: PlayerProcess,
        engine: ProcessEngine,
        settings: PlayerSettings,
        observed: ObservedBehaviour,
        is_paced: bool,
    ) -> None:
        self.process, self.observed = process, observed
        self.socket: WebSocket | None = None
        self.fault: str | None = None
        self.is_closed = False
        self.first_frame_seconds = 0.0
        self._server, self._engine, self._settings, self._is_paced = (
            server,
            engine,
            settings,
            is_paced,
        )
        self._may_leave = False
        self._messages: list[bytes] = []
        self._partial: bytes | None = None
        self._frames = self._pongs_due = self._received = self._received_bytes = 0
        self._sent_at = self._unanswered_seconds = 0.0
        self._is_ready, self._missed_readies = observed.sends_ready, 0
        self._late_answers = LateAnswerDetector(observed, settings.is_check, is_paced)

    def attach(self, socket: WebSocket) -> None:
        self.socket, socket.on_frame = socket, self._on_frame

    def send(self, frame: bytes) -> None:
        assert self.socket
        self._frames, self._sent_at = self._frames + 1, time.monotonic()
        self._frame_bytes, self._was_ready = len(frame), self._is_ready
        self._is_ready = False
        self.socket.send(frame, with_ping=not self._pongs_due)
        self.socket.flush()
        if not self._pongs_due:
            self._pongs_due, self._unanswered_seconds = 2, 0.0

    def receive(self) -> list[bytes]:
        if self.is_closed:
            return []
        if self._is_paced and self._frames > 1:
            self._wait_a_tick()
        else:
            self._wait_for_answer()
        if self._frames % _LOG_CHECK_FRAMES == 0:
            self.check_process()
        if self._is_gone() and not self.is_closed:
            self._record_disconnection()
        messages, self._messages, self._received, self._received_bytes = self._messages, [], 0, 0
        return [] if self.fault else messages

    def fail(self, reason: str) -> None:
        if not self.is_closed and not self._may_leave:
            self.fault = f"{reason} at tick {self._frames}" if self._frames else reason
            self.process.stop()
        self.is_closed = True
        if self.socket:
            self.socket.close()

    def allow_leaving(self) -> None:
        self._may_leave = True

    def close(self) -> None:
        """Tells the player that the game is over."""
        self.is_closed = self._may_leave = True
        if self.socket and self.socket.protocol.state is State.OPEN:
            self.socket.protocol.send_close(CloseCode.NORMAL_CLOSURE)
            self.socket.flush()

    def _on_frame(self, frame: Frame) -> None:
        assert self.socket
        if self.is_closed:
            return
        self._received += 1
        self._received_bytes += len(frame.data)
        if self._received > _MOST_MESSAGES or self._received_bytes > _MOST_BYTES:
            self.fail(f"flooded the game, with over {_MOST_MESSAGES:,} messages or 1 MiB")
        elif frame.opcode is Opcode.PONG and frame.data == PING and self._pongs_due:
            self._pongs_due -= 1
            self.socket.send(None, with_ping=self._pongs_due > 0)
        elif frame.opcode is Opcode.BINARY or (
            frame.opcode is Opcode.CONT and self._partial is not None
        ):
            self._partial = (self._partial or b"") + frame.data
            if frame.fin:
                self._on_message(self._partial)
                self._partial = None

    def _on_message(self, message: bytes) -> None:
        if message == self._engine.ready_message:
            self._is_ready = True
        else:
            self._messages.append(message)
            self._late_answers.record_answer(self._pongs_due)

    def _is_gone(self) -> bool:
        return not (self.socket and self.socket.is_open)

    def check_process(self) -> None:
        """Checks whether the player has exited, or has written too much to its log."""
        self.process.poll()
        if self.process.log_size() > _MOST_LOG_BYTES:
            self.fail(f"flooded its log, with over {_MOST_LOG_BYTES >> 20} MiB")

    def _wait_for_answer(self) -> None:
        settings, is_first = self._settings, self._frames == 1
        limit = settings.start_seconds if is_first else settings.answer_seconds
        if not self._server.serve_until(
            lambda: not self._pongs_due or self._is_gone(), limit, self.check_process
        ):
            what = " its first frame, or the WebSocket ping after it," if is_first else ""
            self.fail(f"did not answer{what} within {limit:g} s")
        waited_seconds = time.monotonic() - self._sent_at
        if is_first:
            self.first_frame_seconds = waited_seconds
        if self._was_ready and self._missed_readies < _MOST_MISSED_READIES:
            self._missed_readies += not self._server.serve_until(self._is_done, _READY_SECONDS)
        if pause := self._late_answers.next_pause(self._frames, waited_seconds):
            self._server.serve_until(self._is_done, pause, by_the_clock=True)
        if is_first:
            self.observed.sends_ready = self._is_ready
        self._late_answers.end_frame(
            self._frames, self._frame_bytes, is_exempt=self._is_ready or self._may_leave
        )

    def _is_done(self) -> bool:
        return self._is_ready or self._is_gone()

    def _wait_a_tick(self) -> None:
        tick_seconds = 1 / self._engine.ticks_per_second
        left = self._sent_at + tick_seconds - time.monotonic()
        self._server.serve_until(self._is_done, max(left, 1e-4), by_the_clock=True)
        self._unanswered_seconds += 0 if self._is_ready else tick_seconds
        if self._pongs_due and self._unanswered_seconds > self._settings.start_seconds:
            self.fail(f"did not answer within {self._settings.start_seconds:g} s")

    def _record_disconnection(self) -> None:
        assert self.socket
        process, error = self.process, self.socket.protocol.parser_exc
        if isinstance(error, PayloadTooBig):
            self.fail(f"sent a message of over {MOST_MESSAGE_BYTES >> 10} KiB")
        elif not self._may_leave:
            self._server.serve_until(
                lambda: process.exit_code is not None, _EXIT_SECONDS, process.poll
            )
        self.fail("hung up" if process.exit_code is None else describe_exit(process.exit_code))
