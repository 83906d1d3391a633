"""The sequence language: its phrases, and a parser for queries made of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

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


def _in_meeting(words: str, rows: str, slots: str = "slot, NULL", text: str = "NULL") -> Phrase:
    return Phrase(words, f"SELECT episode_id, {slots}, tick, tick + 1, {text} {rows}", False, False)


_SAYS = _in_meeting("A says WORDS", "FROM events WHERE kind = 'chat'", text="text")
_IN_MEETINGS = (
    _SAYS,
    _in_meeting(
        "A says B",
        "FROM events e JOIN seats s USING (episode_id) WHERE kind = 'chat' AND s.slot != e.slot "
        r"AND regexp_matches(text, '\b' || color || '\b', 'i')",
        "e.slot, s.slot",
    ),
    _in_meeting(
        "A votes for B",
        "FROM ballots WHERE choice = 'player' AND target_slot != slot",
        "slot, target_slot",
    ),
    _in_meeting("A votes to skip", "FROM ballots WHERE choice = 'skip'"),
    _in_meeting("A is ejected", "FROM events WHERE kind = 'ejection'"),
)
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
    *_IN_MEETINGS,
)
_OF_THE_LAST_PAIR = {"they are alone": "{} is alone with {}", "they are near": "{} is near {}"}

_FLAGS = re.IGNORECASE | re.ASCII
_PLAYER = r"(?:(crew|crewmate|imposter|impostor) )?([a-z])"
_PATTERNS = {
    phrase: re.compile(re.sub(r"\b[AB]\b", lambda _: _PLAYER, phrase.words), _FLAGS)
    for phrase in PHRASES
    if phrase is not _SAYS
}
_SAYING = re.compile(rf"{_PLAYER} says(?: (.+))?", _FLAGS)
_QUOTED = re.compile(r"""(\bsays? )(?:"([^"]*)"|'([^']*)'|“([^"”]*)”)""", _FLAGS)
_QUOTE = "\0"  # stands in for quoted words, which may hold commas and `in`
_NOT = re.compile(
    rf"not (?P<whole>.+)|(?P<who>{_PLAYER}|they) "
    r"(?:(?P<be>is|are) not|(?P<does>does not|doesn't)|not) (?P<verb>\w+)(?P<rest>.*)",
    _FLAGS,
)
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
        words: For `says`, what the line must contain. Empty for any line.
        is_negated: Whether it must not happen.
    """

    phrase: Phrase
    players: tuple[str, ...]
    room: str | None = None
    least_ticks: int | None = None
    within_ticks: int | None = None
    words: str = ""
    is_negated: bool = False

    @property
    def in_meeting(self) -> bool:
        return self.phrase in _IN_MEETINGS

    def __str__(self) -> str:
        letters = iter(self.players)
        text = re.sub(r"\b[AB]\b", lambda _: next(letters), self.phrase.words)
        quote = "'" if '"' in self.words else '"'
        text = text.replace(" WORDS", self.words and f" {quote}{self.words}{quote}")
        if self.is_negated:
            text = f"not {text}"
        if self.room is not None:
            text += f" in {self.room}"
        if self.least_ticks is not None:
            text += f" for {self.least_ticks} ticks"
        if self.within_ticks is not None:
            text += f" within {self.within_ticks} ticks"
        return text


@dataclass(frozen=True)
class Query:
    """Steps in order, and each letter's role where one is asked for. The first is the subject.

    Attributes:
        anyone: The same for the letters that only a `not` step names. Each stands for any player.
    """

    steps: tuple[Step, ...]
    players: dict[str, str | None]
    anyone: dict[str, str | None]

    @property
    def subject(self) -> str:
        return self.steps[0].players[0]


def parse(text: str) -> Query:
    """Reads a query such as "A follows B, they are alone, B dies within 144 ticks".

    Raises:
        InputError: It is not one. The message names the step and the remedy.
    """
    too_long = f"A sequence has at most {MOST_STEPS} steps and {_LONGEST_QUERY:,} characters."
    if len(text) > _LONGEST_QUERY:
        raise InputError(too_long)
    if not (text := " ".join(text.split()).removesuffix(".")).isprintable():
        raise InputError("The sequence holds a character that cannot be printed. Remove it.")
    quotes = ("".join(found[1:]).strip() for found in _QUOTED.findall(text))
    parts = [part.strip() for part in _QUOTED.sub(rf"\1{_QUOTE}", text).split(",")]
    if len(parts) > MOST_STEPS:
        raise InputError(too_long)
    query = Query((), {}, {})
    for number, part in enumerate(parts, 1):
        words = [next(quotes) for _ in range(part.count(_QUOTE))]
        try:
            query = replace(query, steps=(*query.steps, _step(part, words, query)))
        except InputError as error:
            shown = part.replace(_QUOTE, '"..."')[:60]
            raise InputError(f"Step {number} of the sequence, {shown!r}: {error}") from None
    return query


def _step(text: str, quotes: list[str], query: Query) -> Step:
    """Parses one step, and adds its players to those of the query so far."""
    parts, earlier = _STEP.fullmatch(text), query.steps
    assert parts  # its clause matches anything
    clause, is_negated = _affirmed(parts["clause"])
    phrase, named, words = _clause(clause, quotes, earlier)
    least, within = (int(parts[key]) if parts[key] else None for key in ("least", "within"))
    letters = tuple(letter for letter, _ in named)
    if len(set(letters)) < len(letters):
        raise InputError("its two players need different letters.")
    if is_negated and not earlier:
        raise InputError("`not` counts from the step before, so the first cannot have it.")
    if earlier and query.players.keys().isdisjoint(letters):
        raise InputError(f"it must name a player of an earlier step: {', '.join(query.players)}.")
    if within is not None and not earlier:
        raise InputError("`within` counts from the step before, so the first cannot have it.")
    if least is not None and not phrase.lasts:
        raise InputError("this takes one tick, so leave out `for`.")
    if parts["room"] and phrase in _IN_MEETINGS:
        raise InputError("a meeting is in no room. Leave out `in`, or put what is said in quotes.")
    if parts["room"] and phrase.lasts:
        raise InputError("this can span several rooms. Use `in` on a single event, such as a kill.")
    if quotes and phrase is not _SAYS:
        raise InputError("only `A says` takes words in quotes.")
    for letter, role in named:
        if letter in query.anyone and not is_negated:
            raise InputError(f"{letter} stands for anyone in a `not` step. Use another letter.")
        roles = query.anyone if is_negated and letter not in query.players else query.players
        if role and roles.get(letter) not in (None, role):
            raise InputError(f"{letter} cannot be both crew and an imposter.")
        roles[letter] = role or roles.get(letter)
    return Step(phrase, letters, parts["room"], least, within, words, is_negated)


def _affirmed(clause: str) -> tuple[str, bool]:
    """The clause without its `not`, and whether it had one: "A does not vent" is "A vents"."""
    if not (found := _NOT.fullmatch(clause)):
        return clause, False
    if found["whole"]:
        return found["whole"], True
    verb = found["verb"]
    if found["does"]:
        verb += "es" if verb.lower().endswith(("sh", "ch", "ss")) else "s"
    return " ".join(filter(None, (found["who"], found["be"], verb))) + found["rest"], True


def _clause(
    text: str, quotes: list[str], earlier: Sequence[Step]
) -> tuple[Phrase, list[tuple[str, str | None]], str]:
    """The phrase, its players with their roles, and the words that are said."""
    if template := _OF_THE_LAST_PAIR.get(text.lower()):
        pairs = [step.players for step in earlier if len(step.players) == 2 and not step.is_negated]
        if not pairs:
            raise InputError("`they` needs an earlier step with two players.")
        text = template.format(*pairs[-1])
    for phrase, pattern in _PATTERNS.items():
        if found := pattern.fullmatch(text):
            named = zip(found.groups()[1::2], found.groups()[::2], strict=True)
            return phrase, [_player(*each) for each in named], ""
    if found := _SAYING.fullmatch(text):
        return _SAYS, [_player(found[2], found[1])], _words(found[3] or "", quotes)
    known = (*(phrase.words for phrase in PHRASES), *_OF_THE_LAST_PAIR)
    hint = did_you_mean(text, known, listing=False)
    raise InputError(
        f"write [not] PHRASE [in ROOM] [for N ticks] [within N ticks]. {hint} ".replace("  ", " ")
        + "`filmroom sequence phrases` lists the phrases."
    )


def _player(letter: str, role: str | None) -> tuple[str, str | None]:
    return letter.upper(), role and role_named(role)


def _words(said: str, quotes: list[str]) -> str:
    if said == _QUOTE:
        return quotes[0]
    if said.startswith("'") or not {_QUOTE, '"', "“", "”"}.isdisjoint(said):
        raise InputError("put all of what is said in one pair of quotes.")
    return "" if said.lower() in ("something", "anything") else said
