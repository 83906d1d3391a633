"""Runs a Python player so that it starts up only once: `launcher.py OPTIONS (-m MODULE | FILE)`.

The player runs as usual until it first asks about its game, or starts a thread or an event loop.
There it pauses, and each game is played by a fork that goes on from that point. A process that
cannot be forked safely just goes on, and plays one game.

The player's own Python runs this, so it uses only the standard library, and nothing after 3.8.
On the control socket it says `{}` when paused, reads a game's variables, and then says
`{code, left_children, cpu_seconds}` when that game's fork has ended.
"""

from __future__ import annotations

import asyncio
import atexit
import dis
import functools
import hashlib
import importlib
import inspect
import json
import os
import pickle
import random
import runpy
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

_PR_SET_CHILD_SUBREAPER = 36
_SAMPLE_SECONDS, _SLOW_SAMPLES = 0.1, 10


def _before_the_game(pause: Callable[[], None], per_game: list[str]) -> None:
    """Calls `pause` once, just before the player first does what belongs to one game."""
    environ_type: Any = type(os.environ)
    watched = [
        (environ_type, "__getitem__"),
        (asyncio.BaseEventLoop, "__init__"),
        (threading.Thread, "start"),
    ]
    originals, has_paused = [getattr(*each) for each in watched], threading.Event()

    def watching(original: Any) -> Any:
        def wrapper(self: Any, *arguments: Any, **keywords: Any) -> Any:
            asks = not isinstance(self, environ_type) or os.fsdecode(arguments[0]) in per_game
            if asks and not has_paused.is_set():
                has_paused.set()
                pause()
            return original(self, *arguments, **keywords)

        return wrapper

    for place, (owner, name) in enumerate(watched):
        setattr(owner, name, watching(originals[place]))


def _can_fork(control: socket.socket) -> bool:
    """A fork has no other threads, and would share its open files with the next game's."""
    if sys.platform != "linux" or len([*Path("/proc/self/task").iterdir()]) > 1:
        return False
    still_open = [path for path in [*Path("/proc/self/fd").iterdir()] if path.exists()]
    return {int(path.name) for path in still_open} <= {0, 1, 2, control.fileno()}


def _fork_for_each_game(control: socket.socket, initial_random_state: object) -> None:
    """Returns only in a fork."""
    with suppress(ImportError):  # so that whatever a game leaves running shows as a child here
        importlib.import_module("ctypes").CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    sys.stdout.flush()
    random_state = random.getstate()
    with control.makefile("rb") as games:
        control.sendall(b"{}\n")
        for variables in games:
            if not (child := os.fork()):
                os.environ.update(json.loads(variables))
                if random_state != initial_random_state:  # a fork would undo the player's own seed
                    random.setstate(random_state)
                return
            (_, status, used), left_children = os.wait4(child, 0), False
            with suppress(ChildProcessError):
                left_children = bool(os.waitpid(-1, os.WNOHANG))
            code = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
            report = {
                "code": code,
                "left_children": left_children,
                "cpu_seconds": round(sum(used[:2]), 2),
            }
            control.sendall(json.dumps(report).encode() + b"\n")
    os._exit(0)


def _cache_results(name: str, folder: Path) -> None:
    """Keeps a function's results on disk, by its arguments, wherever it has been imported."""
    module, _, attribute = name.partition(":")
    original = getattr(importlib.import_module(module), attribute, None)
    if not callable(original):
        sys.exit(f"The policy's file names {name} under `cache`, but there is no such function.")

    @functools.wraps(original)
    def cached(*arguments: Any, **keywords: Any) -> Any:
        path = folder / hashlib.sha256(pickle.dumps((name, arguments, keywords))).hexdigest()
        if not path.exists():
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_bytes(pickle.dumps(original(*arguments, **keywords)))
            draft.replace(path)
        return pickle.loads(path.read_bytes())  # the first game too, so that all get the same

    for loaded in [*sys.modules.values()]:
        names = getattr(loaded, "__dict__", {})
        for key in [key for key, value in names.items() if value is original]:
            names[key] = cached


def _gives_a_result(frame: FrameType) -> bool:
    """Whether a frame is of a plain function at a module's top level that returns something."""
    code = frame.f_code
    is_plain = not code.co_flags & (inspect.CO_COROUTINE | inspect.CO_GENERATOR)
    if not is_plain or getattr(frame.f_globals.get(code.co_name), "__code__", None) is not code:
        return False
    steps = list(dis.get_instructions(code))
    return any(
        step.opname == "RETURN_VALUE" and (before.opname, before.argval) != ("LOAD_CONST", None)
        for before, step in zip(steps, steps[1:])  # noqa: B905, RUF007
    )


def _note_slow_calls(notes: Path) -> None:
    """Lists the player's outermost functions that take a second in one call and give a result."""
    home = str(Path.cwd())
    samples: dict[FrameType, int] = {}
    game_long: set[FrameType] = set()  # those under way when it connects

    def stack(frame: FrameType | None) -> list[FrameType]:
        return [*reversed([each for each, _ in traceback.walk_stack(frame)])]

    def sample(_signal: int, interrupted: FrameType | None) -> None:
        own = (f for f in stack(interrupted) if f.f_code.co_filename.startswith(home))
        frame = next((f for f in own if f not in game_long and _gives_a_result(f)), None)
        if frame:
            samples[frame] = samples.get(frame, 0) + 1
            if samples[frame] == _SLOW_SAMPLES:
                with notes.open("a") as file:
                    file.write(f"{frame.f_globals['__name__']}:{frame.f_code.co_name}\n")

    def audit(event: str, _: object) -> None:
        if event == "socket.connect":
            game_long.update(stack(inspect.currentframe()))

    sys.addaudithook(audit)
    signal.signal(signal.SIGVTALRM, sample)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SAMPLE_SECONDS, _SAMPLE_SECONDS)
    atexit.register(signal.setitimer, signal.ITIMER_VIRTUAL, 0)


def _main() -> None:
    options, target = json.loads(sys.argv[1]), sys.argv[2:]
    control, initial_random_state = socket.socket(fileno=options["control"]), random.getstate()
    control.set_inheritable(False)
    launcher = os.getpid()

    def pause() -> None:
        for name in options["cache"]:
            _cache_results(name, Path(options["cache_folder"]))
        if options["fork"] and os.getpid() == launcher and _can_fork(control):
            _fork_for_each_game(control, initial_random_state)
        control.close()
        if options["slow_calls"]:
            _note_slow_calls(Path(options["slow_calls"]))

    _before_the_game(pause, options["per_game"])
    if target[0] == "-m":
        sys.argv, sys.path[0] = target[1:], str(Path.cwd())
        runpy.run_module(target[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path[0] = target, str(Path(target[0]).resolve().parent)
        runpy.run_path(str(Path(target[0]).absolute()), run_name="__main__")


if __name__ == "__main__":
    _main()
