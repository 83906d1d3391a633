"""Reading whom a line of chat accuses or defends.

The rules cover the league players' templates and the house's lines, and plain free text as far as
keywords can. A line that they cannot place says nothing.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Stance(IntEnum):
    """What a line says of a player. Where it says several things, the highest counts."""

    DEFENDS = 1
    SUSPECTS = 2
    WITNESSED = 3  # the speaker claims to have seen a kill or a vent


class Claim(NamedTuple):
    slot: int
    stance: Stance


# The patterns match lower-case words without apostrophes, in which "@3" stands for slot 3's colour.
_PLAYER = r"@\d+\b"
_PRONOUN = r"\b(?:they|them|he|him|she|her)\b"
_KILL = r"(?:kill(?:s|ed|ing)?|murder(?:s|ed)?|stab(?:s|bed)?)"
_VENT = (
    r"(?:vent(?:s|ed|ing)?|(?:jump|hop|c[ao]me|go|went|pop)\w* (?:in|into|out of|from) \w+ vent)"
)

_CLAUSE_END = re.compile(r"[,:]|\b(?:but|so|because)\b|(?<!\d) and | (?=not @)")
_KILLED_BY = re.compile(rf"(?:@\d+ )?(?:(?:was|got) )?{_KILL} by ({_PLAYER})")
_BYSTANDER = re.compile(
    rf"(?:{_PLAYER}|{_PRONOUN})(?= (?:body|died|(?:is |was )?dead|(?:was|got) {_KILL})\b)"
    rf"|\b(?P<verb>{_KILL}|follow\w*|chas\w+|tail\w*|body of|(?<!\bi was )with|near|next to|beside)"
    rf" (?:{_PLAYER}|{_PRONOUN})"
)
_ACT = re.compile(rf"@(\d+) (?:just )?(?:{_KILL}|{_VENT})\b")
_NO_SUBJECT = re.compile(rf"(?:{_KILL}|vented)\b")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|(?:is|was|were|are|did|do|does|ca|wo|ai)nt)\b")
_HEDGE = re.compile(r"\b(?:maybe|might|probably|think|guess|bet|if|says|said)\b")
_SIGHT = re.compile(r"\b(?:see|saw|seen)\b")
_DEFENCE = re.compile(
    r"\b(?:clear(?:ed)?|safe|innocent|trust\w*|vouch\w*|together|with me|i was with"
    r"|is (?:not )?(?:good|crew\w*))\b"
)
_CHARGE = re.compile(
    r"\b(?:sus|suspicious|suspect|vot(?:e|ing)|eject|imp|impost[eo]r|killer|liar|lying|lied"
    rf"|fak(?:e|ed|ing)|{_KILL}|vent(?:ed|ing)|(?:did|do) it)\b|^(?:its|it (?:is|was)(?:nt)?|not) @"
)
_NEUTRAL = re.compile(
    r"\b(?:(?:is|was|were) (?:in|at)|reported|found|called|pressed|tasks?|skip\w*)\b"
)
_BODY = re.compile(r"\bbody\b")


@lru_cache(maxsize=1024)  # every seat reads each line, each time that it is asked
def read(text: str, speaker: int, colours: tuple[str, ...]) -> tuple[Claim, ...]:
    """What a line says of each player but its speaker, in the order named.

    Victims, questions, alibis and bare reports of a body give no claim. `colours` is by slot.
    """
    if text.startswith("HS1 "):  # the honour society's signature, which may spell anything
        return ()
    stances: dict[int, Stance] = {}
    subject = None
    for clause in _clauses(text, colours):
        clause = _KILLED_BY.sub(r"\1 killed", clause)
        clause = _BYSTANDER.sub(lambda found: f"{found['verb'] or ''} someone".strip(), clause)
        if subject is not None and "@" not in clause:
            clause = re.sub(_PRONOUN, f"@{subject}", clause)
            clause = f"@{subject} {clause}" if _NO_SUBJECT.match(clause) else clause
        named = [int(slot) for slot in re.findall(r"@(\d+)", clause)]
        subject = named[0] if named else subject
        for slot, stance in _claims(clause, named):
            stances[slot] = max(stances.get(slot, stance), stance)
    return tuple(Claim(slot, stance) for slot, stance in stances.items() if slot != speaker)


def _clauses(text: str, colours: tuple[str, ...]) -> Iterator[str]:
    """The clauses of each sentence that is not a question."""
    text = re.sub(r"'s (?=body)|@", " ", text.lower()).replace("'", "")
    # The longest first, so that "light blue" is not taken for "blue".
    for slot, colour in sorted(enumerate(colours), key=lambda entry: -len(entry[1])):
        text = re.sub(rf"\b{re.escape(colour)}s?\b", f"@{slot}", text)
    for sentence, ending in re.findall(r"([^.;!?]+)([.;!?]*)", text):
        if "?" not in ending:
            for clause in _CLAUSE_END.split(sentence):
                yield " ".join(re.findall(r"@?\w+", clause))


def _claims(clause: str, named: list[int]) -> list[Claim]:
    actors = [int(slot) for slot in _ACT.findall(clause)]
    if actors and not _NEGATION.search(clause):
        stance = Stance.SUSPECTS if _HEDGE.search(clause) else Stance.WITNESSED
        return [Claim(slot, stance) for slot in actors]
    opinion = _opinion(clause)
    return [Claim(slot, opinion) for slot in named] if opinion else []


def _opinion(clause: str) -> Stance | None:
    """What a clause with no eyewitness's claim says of those whom it names."""
    defends, accuses = bool(_DEFENCE.search(clause)), bool(_CHARGE.search(clause))
    negated = bool(_NEGATION.search(clause))
    if negated and _SIGHT.search(clause):  # not to have seen a thing is no alibi
        return None
    if defends != accuses:
        return Stance.DEFENDS if defends != negated else Stance.SUSPECTS
    if defends or negated or _NEUTRAL.search(clause):
        return None
    # `Accuse` says a colour and then any reason.
    return Stance.SUSPECTS if re.match(r"@\d+ \w", clause) or _BODY.search(clause) else None
