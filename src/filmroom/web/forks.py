"""What-ifs that were asked for in a browser. They are played one at a time, and then kept."""

import logging
import secrets
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filmroom._util.files import read_json, write_atomically
from filmroom.errors import FilmroomError, InputError
from filmroom.lab.experiments import what_if
from filmroom.lab.parts import LabParts
from filmroom.lab.reading import ReadingParts
from filmroom.loop.counterfactual.what_if import WhatIf
from filmroom.loop.progress import StepProgress
from filmroom.plugin.experiments import ExperimentEngine
from filmroom.wire.documents import Document

_LOG = logging.getLogger(__name__)
_MOST_WAITING = 4


class Fork(Document):
    """A question, and how far its answer has come.

    Attributes:
        user: Who asked, on a team server.
        hidden_policies: Those whose warnings are not for this user, as they may quote a log.
    """

    user: str | None
    episode_id: str
    seat: int
    tick: int
    action: str
    rollouts: int | None
    stand_ins: bool = False
    hidden_policies: list[str] = []  # noqa: RUF012 (pydantic copies it)
    done: int = 0
    total: int = 0
    answer: WhatIf | None = None
    error: str | None = None

    @property
    def command(self) -> str:
        """The command that gives the same answer."""
        words = ["filmroom", "what-if", self.episode_id, "--seat", self.seat, "--tick", self.tick]
        words += ["--do", self.action, *["--stand-ins"] * self.stand_ins]
        if self.answer:
            words += ["--rollouts", self.answer.rollouts, "--seed", self.answer.seed]
        return shlex.join(map(str, words))


class _ClosingError(Exception):
    """The server is stopping."""


class ForkQueue:
    """Plays what-ifs in a thread.

    Attributes:
        plays: Whether this machine may play at all.
        plays_for_guests: Whether it does so for a team server's users other than the owner.
    """

    def __init__(self, lab: LabParts) -> None:
        self.plays = isinstance(lab.game.engine, ExperimentEngine)
        self.plays_for_guests = False
        self._folder = lab.state / "what-ifs"
        self._unfinished: dict[str, Fork] = {}
        self._thread, self._closing = ThreadPoolExecutor(1), threading.Event()

    def close(self) -> None:
        self._closing.set()
        self._thread.shutdown(cancel_futures=True)

    def is_open_to(self, parts: ReadingParts) -> bool:
        return self.plays and (self.plays_for_guests or not parts.guest)

    def add(self, parts: ReadingParts, fork: Fork) -> str:
        """Queues a what-if, and returns its id."""
        if len(self._unfinished) >= _MOST_WAITING:
            raise InputError(f"{_MOST_WAITING} what-ifs are waiting. Ask again when one has ended.")
        self._unfinished[key := secrets.token_hex(8)] = fork
        self._thread.submit(self._play, parts, key, fork)
        return key

    def find(self, key: str) -> Fork | None:
        if fork := self._unfinished.get(key):
            return fork
        path = self._path(key)
        return Fork.checked(read_json(path), path) if path.is_file() else None

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"

    def _play(self, parts: ReadingParts, key: str, fork: Fork) -> None:
        def listen(event: object) -> None:
            if self._closing.is_set():
                raise _ClosingError
            if isinstance(event, StepProgress):
                progress = {"done": event.done, "total": event.total}
                self._unfinished[key] = fork.model_copy(update=progress)

        question = fork.episode_id, fork.seat, fork.tick, [fork.action]
        ending: dict[str, object]
        try:
            answer = what_if(parts, *question, fork.rollouts, None, fork.stand_ins, listen)
            others = tuple(f"{label} " for label in fork.hidden_policies)
            warnings = [each for each in answer.warnings if not each.startswith(others)]
            ending = {"answer": replace(answer, warnings=warnings)}
        except _ClosingError:
            ending = {"error": "The server was stopped before this had been played."}
        except Exception as error:  # nobody else would hear of it, and the page would wait for ever
            is_plain = isinstance(error, InputError if fork.user else FilmroomError)
            ending = {"error": str(error) if is_plain else "It failed. The server's log says why."}
            if not is_plain:
                _LOG.exception("A what-if failed.")
        self._unfinished[key] = ended = fork.model_copy(update=ending)
        with suppress(OSError):  # then it is kept in memory
            write_atomically(self._path(key), ended.model_dump_json())
            del self._unfinished[key]
