"""Sequence queries: made from the grammar, mutated, then parsed and run over real tables."""

import re
from contextlib import contextmanager
from pathlib import Path
from random import Random

from benchmarks.fuzz.mutations import NUMBERS, TEXTS, mutated_pieces
from filmroom import Lab
from filmroom.errors import InputError
from filmroom.games.crewrift.analysis.grammar import PHRASES, parse
from filmroom.games.crewrift.analysis.sequences import checked_query, find_matches

_WORDS = [word for phrase in PHRASES for word in phrase.words.split()]
_WORDS += [",", "then", "they are alone", "in", "for", "within", "ticks", "crew", "Impostor", "."]


def _query(rng: Random) -> str:
    steps = []
    for number in range(rng.randint(1, 7)):
        phrase, letters = rng.choice(PHRASES), iter(rng.sample("ABc" if number else "AB", 2))
        roles = ["", "", "", "", "crewmate ", "imposter "]
        step = re.sub(r"\b[AB]\b", lambda _: rng.choice(roles) + next(letters), phrase.words)  # noqa: B023
        if rng.random() < 0.3:
            room = rng.choice(["Bridge", "cargo hold", rng.choice(TEXTS)])
            step += f" for {rng.choice(NUMBERS)}" if phrase.lasts else f" in {room}"
        ticks = rng.choice(NUMBERS)
        steps.append(f"{step} within {ticks} ticks" if number and rng.random() < 0.3 else step)
    words = ", ".join(steps).split(" ")
    return " ".join(mutated_pieces(rng, words, _WORDS) if rng.random() < 0.9 else words)


@contextmanager
def target(scratch: Path, episodes: Path | None):
    with Lab.init(scratch / "lab") as lab:
        lab.run_eval(episodes=2, seed=0)
    with Lab(scratch / "lab") as lab, lab._parts.warehouse.open() as tables:

        def run_case(rng: Random) -> str:
            text = _query(rng)
            steps = parse(text).steps
            written = ", ".join(map(str, steps))
            if len(written) <= 1000 and not written.endswith("."):
                assert list(map(str, parse(written).steps)) == list(map(str, steps)), text
            if rng.random() < 0.9:  # running one costs as much as parsing hundreds
                return "parsed"
            checked_query(tables, text)
            try:
                find_matches(tables, text, limit=5)
            except InputError as error:
                raise AssertionError(f"{text!r} parses, but its SQL fails") from error
            return "ran"

        yield run_case
