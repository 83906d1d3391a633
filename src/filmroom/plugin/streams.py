"""Reading a game's events: from its events file, or from its expander.

An expander is the game's own program that prints a replay's events as JSON lines.
"""

import math
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from filmroom._util.files.disk import MAX_FILE_BYTES, check_size
from filmroom._util.files.lines import json_objects, lines_of, quote_last_line
from filmroom._util.processes import Invocation, StartError, run_program
from filmroom.errors import InputError
from filmroom.plugin.options import GameOptions

EventRecord = dict[str, Any]
EXPANDER_SECONDS = 600


class Event(NamedTuple):
    """One event. `details` is the rest of its record."""

    tick: int
    kind: str
    slot: int | None
    details: EventRecord


def events_of(records: Iterable[Any]) -> Iterator[Event]:
    """Reads `{tick, kind, agent, ...}`, or an expander's `{ts, key, player, value}`."""
    for record in records:
        if not isinstance(record, dict):
            continue
        if "key" in record and "ts" in record:
            value = record.get("value")
            tick, kind, agent = record["ts"], record["key"], record.get("player")
            details = value if isinstance(value, dict) else {"value": value}
        else:
            tick, kind, agent = record.get("tick"), record.get("kind"), record.get("agent")
            details = {key: value for key, value in record.items() if key not in ("tick", "kind")}
        if (tick := as_whole(tick)) is not None and (kind := as_text(kind)):
            yield Event(tick, kind, as_slot(agent), details)


def expanded_events(options: GameOptions, replay: bytes) -> list[Event]:
    """Runs the lab's expander on a replay, and reads the JSON lines that it prints.

    Raises:
        InputError: It could not be run, failed, or printed no event.
    """
    with tempfile.TemporaryDirectory(prefix="filmroom-expand-") as scratch:
        given, printed, log = (Path(scratch) / name for name in ("replay", "events", "log"))
        given.write_bytes(replay)
        words = options.process.expander
        if not any("{replay}" in word for word in words):
            words = [*words, "{replay}"]
        places = {"python": sys.executable, "game": options.folder, "replay": given}
        argv = [filled(word, places) for word in words]
        invocation = Invocation(argv, printed, cwd=options.folder, error_log=log)
        try:
            code = run_program(invocation, EXPANDER_SECONDS)
        except StartError as error:
            raise InputError(f"The expander could not start: {error}.") from None
        if code is None:
            raise InputError(f"The expander did not end within {EXPANDER_SECONDS} s.")
        if code:
            raise InputError(f"The expander ended with code {code}. {quote_last_line(log)}".strip())
        check_size(printed.stat().st_size, MAX_FILE_BYTES, "The expander's output")
        lines = lines_of(printed.read_bytes(), "The expander's output")
    if events := list(events_of(json_objects(lines))):
        return events
    raise InputError("The expander printed no event. It must print one JSON object a line.")


def filled(text: str, places: dict[str, Any]) -> str:
    """Replaces each `{name}` that is known. Other braces are left as they are."""
    for name, value in places.items():
        text = text.replace(f"{{{name}}}", str(value))
    return text


def as_number(value: Any) -> float | None:
    """Returns the value if it is a finite JSON number, and else None."""
    fits = type(value) in (int, float) and abs(value) < 1e300 and math.isfinite(value)
    return float(value) if fits else None


def as_whole(value: Any) -> int | None:
    """Returns a JSON number, rounded, if it fits a column of 32-bit integers."""
    number = as_number(value)
    return round(number) if number is not None and abs(number) < 2**31 - 1 else None


def as_slot(value: Any) -> int | None:
    """Returns a seat's number, given as a number or as digits."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 5:
        return int(value)
    slot = as_whole(value)
    return slot if slot is not None and slot >= 0 else None


def as_text(value: Any) -> str | None:
    """Returns a JSON string, without the lone surrogates that Arrow refuses."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else None
