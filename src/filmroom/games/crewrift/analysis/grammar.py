"""The sequence language: its phrases, and a parser for queries made of them."""

import re
from dataclasses import dataclass

from filmroom.analysis.sequences import Phrase
from filmroom.errors import InputError, did_you_mean
from filmroom.games.crewrift.roles import role_named

MOST_STEPS = 6
_LONGEST_QUERY = 1000


def _lasting(words: str, kind: str) -> Phrase:
    columns = "episode_id, slot, target_slot, tick_start, tick_end, NULL"
    return Phrase(words, f"SELECT {columns} FROM spells WHERE kind = '{kind}'", True)


def _sight(words: str, kind: str) -> Phrase:
    # A kill that ends the game, or a call, closes sightings on its own tick, and is still seen.
    end = "tick_end + (ended_by = 'phase_changed')::INT"
    columns = f"episode_id, observer_slot, target_slot, tick_start, {end}, NULL"
    return Phrase(words, f"SELECT {columns} FROM sightings WHERE target_kind = '{kind}'", True)


def _instant(words: str, kind: str, also: str = "", slots: str = "slot, target_slot") -> Phrase:
    columns = f"episode_id, {slots}, tick, tick + 1, room"
    return Phrase(words, f"SELECT {columns} FROM events WHERE kind = '{kind}' {also}", False)


PHRASES = (
    _lasting("A is near B", "near"),
    _lasting("A is alone with B", "alone"),
    _lasting("A follows B", "follow"),
    _lasting("A chases B", "chase"),
    _lasting("A approaches B", "approach"),
    _lasting("A flees from B", "flee"),
    _lasting("A fakes a task", "fake_task"),
    _lasting("A is parked", "parked"),
    _sight("A sees B", "player"),
    _sight("A sees the body of B", "body"),
    Phrase(
        "A is ready",
        "SELECT episode_id, slot, NULL, tick_start, tick_end + (ended_by = 'kill')::INT, NULL "
        "FROM ready_windows",
        True,
    ),
    _instant("A kills B", "kill"),
    _instant("A dies", "kill", slots="target_slot, slot"),
    _instant("A vents", "vent"),
    _instant("A starts a task", "task_started"),
    _instant("A finishes a task", "task_completed"),
    _instant("A enters a room", "room_entered", "AND alive AND meeting IS NULL"),
    _instant("A leaves a room", "room_left", "AND alive AND meeting IS NULL"),
    _instant("A reports B", "meeting_called", "AND target_slot IS NOT NULL"),
    _instant("A presses the button", "meeting_called", "AND target_slot IS NULL"),
)
_OF_THE_LAST_PAIR = {"they are alone": "{} is alone with {}", "they are near": "{} is near {}"}

_FLAGS = re.IGNORECASE | re.ASCII
_PLAYER = r"(?:(crew|crewmate|imposter|impostor) )?([a-z])"
_PATTERNS = {
    phrase: re.compile(re.sub(r"\b[AB]\b", lambda _: _PLAYER, phrase.words), _FLAGS)
    for phrase in PHRASES
}
_STEP = re.compile(
    r"(?:then )?(?P<clause>.*?)(?: in (?P<room>.+?))?"
    r"(?: for (?P<least>\d{1,7})(?: ticks?)?)?(?: within (?P<within>\d{1,7})(?: ticks?)?)?",
    _FLAGS,
)


@dataclass(frozen=True)
class Step:
    """One phrase with its players' letters.

    Attributes:
        least_ticks: How long it must last.
        within_ticks: How soon after the last tick of the step before it must begin.
    """

    phrase: Phrase
    players: tuple[str, ...]
    room: str | None = None
    least_ticks: int | None = None
    within_ticks: int | None = None

    def __str__(self) -> str:
        letters = iter(self.players)
        text = re.sub(r"\b[AB]\b", lambda _: next(letters), self.phrase.words)
        if self.room is not None:
            text += f" in {self.room}"
        if self.least_ticks is not None:
            text += f" for {self.least_ticks} ticks"
        if self.within_ticks is not None:
            text += f" within {self.within_ticks} ticks"
        return text


@dataclass(frozen=True)
class Query:
    """Steps in order, and each letter's role where one is asked for. The first is the subject."""

    steps: tuple[Step, ...]
    players: dict[str, str | None]

    @property
    def subject(self) -> str:
        return self.steps[0].players[0]


def parse(text: str) -> Query:
    """Reads a query such as "A follows B, they are alone, B dies within 144 ticks".

    Raises:
        InputError: It is not one. The message names the step and the remedy.
    """
    parts = [" ".join(part.split()) for part in text.strip().removesuffix(".").split(",")]
    if len(parts) > MOST_STEPS or len(text) > _LONGEST_QUERY:
        raise InputError(
            f"A sequence has at most {MOST_STEPS} steps and {_LONGEST_QUERY:,} characters."
        )
    steps: list[Step] = []
    players: dict[str, str | None] = {}
    for number, part in enumerate(parts, 1):
        try:
            steps.append(_step(part, steps, players))
        except InputError as error:
            raise InputError(f"Step {number} of the sequence, {part[:60]!r}: {error}") from None
    return Query(tuple(steps), players)


def _step(text: str, earlier: list[Step], players: dict[str, str | None]) -> Step:
    """Parses one step, and adds its players to those known."""
    parts = _STEP.fullmatch(text)
    if not parts or not text.isprintable():
        raise InputError("it holds a character that cannot be printed. Remove it.")
    phrase, named = _clause(parts["clause"], earlier)
    least, within = (int(parts[key]) if parts[key] else None for key in ("least", "within"))
    letters = tuple(letter for letter, _ in named)
    if len(set(letters)) < len(letters):
        raise InputError("its two players need different letters.")
    if earlier and players.keys().isdisjoint(letters):
        raise InputError(f"it must name a player of an earlier step: {', '.join(players)}.")
    if within is not None and not earlier:
        raise InputError("`within` counts from the step before, so the first cannot have it.")
    if least is not None and not phrase.lasts:
        raise InputError("this takes one tick, so leave out `for`.")
    if parts["room"] and phrase.lasts:
        raise InputError("this can span several rooms. Use `in` on a single event, such as a kill.")
    for letter, role in named:
        if role and players.get(letter) not in (None, role):
            raise InputError(f"{letter} cannot be both crew and an imposter.")
        players[letter] = role or players.get(letter)
    return Step(phrase, letters, parts["room"], least, within)


def _clause(text: str, earlier: list[Step]) -> tuple[Phrase, list[tuple[str, str | None]]]:
    if template := _OF_THE_LAST_PAIR.get(text.lower()):
        pairs = [step.players for step in earlier if len(step.players) == 2]
        if not pairs:
            raise InputError("`they` needs an earlier step with two players.")
        text = template.format(*pairs[-1])
    for phrase, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(text):
            named = zip(found.groups()[1::2], found.groups()[::2], strict=True)
            return phrase, [(letter.upper(), role and role_named(role)) for letter, role in named]
    known = (*(phrase.words for phrase in PHRASES), *_OF_THE_LAST_PAIR)
    hint = did_you_mean(text, known, listing=False)
    raise InputError(
        f"write PHRASE [in ROOM] [for N ticks] [within N ticks]. {hint} ".replace("  ", " ")
        + "`filmroom sequence phrases` lists the phrases."
    )
