"""Playing one game under Coworld's player contract, from the address to a clean exit."""

import os
import random
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import parse_qs

from websockets.exceptions import InvalidURI
from websockets.uri import WebSocketURI, parse_uri

from filmroom.errors import FilmroomError, InputError
from filmroom.games.crewrift.client.connection import Connection, connect
from filmroom.games.crewrift.client.game import ClientGame
from filmroom.games.crewrift.client.upload import upload
from filmroom.games.crewrift.kernel.state import GAME_OVER, MAX_PLAYERS
from filmroom.games.crewrift.play.policy_driver import PolicyDriver
from filmroom.games.crewrift.policy.base import Knob, Policy
from filmroom.games.crewrift.policy.tracer import Journal, summary_line
from filmroom.games.crewrift.sprite import ids
from filmroom.wire.headings import FAULT_HEADING

_T = TypeVar("_T")
_ADDRESS_VARIABLES = ("COWORLD_PLAYER_WS_URL", "COGAMES_ENGINE_WS_URL")
_START_SECONDS = 180  # as long as a game waits for its players
_RECONNECT_SECONDS = 10  # a game that has ended early is gone, and Coworld waits only 30 s
_MOST_EMPTY_RECONNECTS = 5


class _Caller:
    """A `PolicyCaller`. A seat whose policy has crashed stays, as leaving would void the game."""

    def __init__(self) -> None:
        self.faults: dict[int, str] = {}

    def call(self, slot: int, action: Callable[..., _T], *arguments: Any) -> _T | None:
        if slot in self.faults:
            return None
        try:
            return action(*arguments)
        except (Exception, SystemExit) as error:
            self.faults[slot] = f"raised {type(error).__name__}"
            print(f"{FAULT_HEADING} it {self.faults[slot]}.\n{traceback.format_exc()}")
            return None


class Player:
    """A policy in one seat of a game on the wire."""

    def __init__(
        self,
        policy: type[Policy],
        knobs: Mapping[str, object],
        slot: int,
        seed: int | None = None,
        upload_address: str = "",
    ) -> None:
        self._journal, self._upload_address = Journal(bool(upload_address)), upload_address
        self._frames = self._answers = 0
        self._has_finished = False

        def make_policy() -> Policy:
            made = policy()
            Knob.supply(made, knobs, self._journal)
            made.rng = random.Random(seed)
            return made

        self.game, self._caller = ClientGame(slot), _Caller()
        self._driver = PolicyDriver(slot, self._journal, self._caller, make_policy)
        self._driver.sit_down(self.game)

    @property
    def has_crashed(self) -> bool:
        return bool(self._caller.faults)

    def answer(self, frames: list[bytes]) -> list[bytes]:
        """Reads every frame, decides on the newest, and returns the messages to send."""
        for frame in frames:
            self.game.read(frame)
            if self.game.phase_changed:
                self._driver.see()
        if self.game.is_asked and self.game.briefing(self.game.slot):
            self._driver.act()
        self._frames, self._answers = self._frames + len(frames), self._answers + 1
        return [message for message in (self.game.answer(), bytes([ids.READY])) if message]

    def play(self, address: WebSocketURI) -> None:
        """Plays until the game is over. A socket that is lost before then is opened again."""
        connection, empty = connect(address, _START_SECONDS), 0
        while True:
            tick = self.game.tick
            self._play_on(connection)
            empty = empty + 1 if self.game.tick == tick else 0
            if self._has_finished or connection.was_closed or empty > _MOST_EMPTY_RECONNECTS:
                return
            print(f"Lost the game at tick {self.game.tick}. Connecting again.")
            try:
                connection = connect(address, _RECONNECT_SECONDS)
            except FilmroomError as error:
                print(f"{error}. Taking the game to be over.")
                return
            self.game.reconnect()

    def _play_on(self, connection: Connection) -> None:
        try:
            while frames := connection.receive():
                connection.send(self.answer(frames))
                if self.game.phase == GAME_OVER:
                    self.finish()
        finally:
            connection.close()

    def finish(self) -> None:
        """Logs the summary and hands in the artifact, once."""
        if self._has_finished or not self._frames:
            return
        self._has_finished = True
        print(f"Read {self._frames} frames, and answered {self._answers} of them.")
        print(summary_line(self._journal.summary()), end="")
        if self._upload_address:
            upload(self._journal.artifact(), self._upload_address)


def _address_and_slot() -> tuple[WebSocketURI, int]:
    name = next((name for name in _ADDRESS_VARIABLES if os.environ.get(name)), "")
    example = "such as ws://127.0.0.1:8080/player?slot=0&token=TOKEN"
    if not name:
        raise InputError(f"Set {_ADDRESS_VARIABLES[0]} to the game's address, {example}.")
    try:
        address = parse_uri(os.environ[name].strip())
        [slot] = map(int, parse_qs(address.query)["slot"])
        if not address.secure and 0 <= slot < MAX_PLAYERS:
            return address, slot
    except (InvalidURI, KeyError, ValueError):
        pass
    raise InputError(f"{name} must be a ws:// address with a slot, {example}.")


def main(policy: type[Policy], knobs: Mapping[str, object]) -> int:
    """Plays the game that the environment names, and returns the exit code."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    player = None
    try:
        address, slot = _address_and_slot()
        seed = os.environ.get("FILMROOM_SEED")  # only filmroom's own engine gives one
        upload_address = os.environ.get("COWORLD_PLAYER_ARTIFACT_UPLOAD_URL", "")
        player = Player(policy, knobs, slot, int(seed) if seed else None, upload_address)
        player.play(address)
    except KeyboardInterrupt:
        print("Stopped by a signal.")
    except FilmroomError as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    finally:
        if player:
            player.finish()
    # Coworld keeps the game's result all the same, and the crash then counts against the policy.
    return int(player is not None and player.has_crashed)
