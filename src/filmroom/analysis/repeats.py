"""Finding blocks that only repeat earlier games, and so add no evidence."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from filmroom.analysis.appearances import Appearance
from filmroom.analysis.validity import Check
from filmroom.stats.launches import Treatment


def fresh_blocks(blocks: Iterable[Sequence[Appearance]]) -> list[int]:
    """Returns the indexes of the blocks that hold a new game. A block is all arms' episodes.

    With no replay to compare, a game counts as a repeat as long as its set-up has never given other
    scores. Whether a block is new depends only on the blocks before it.
    """
    games: set[str] = set()
    outcomes: defaultdict[str, set[tuple[float | None, ...]]] = defaultdict(set)
    fresh = []
    for place, block in enumerate(blocks):
        played = [a for a in block if a.treatment is not Treatment.VOID]
        repeated = (
            a.repeat_digest in games
            if a.repeat_digest
            else a.setup_digest and outcomes[a.setup_digest] == {_scores(a)}
            for a in played
        )
        if not played or not all(repeated):
            fresh.append(place)
        for appearance in played:
            if appearance.repeat_digest:
                games.add(appearance.repeat_digest)
            elif appearance.setup_digest:
                outcomes[appearance.setup_digest].add(_scores(appearance))
    return fresh


def _scores(appearance: Appearance) -> tuple[float | None, ...]:
    seats = sorted((*appearance.own, *appearance.others), key=lambda seat: seat.slot)
    return tuple(seat.score for seat in seats)


def distinct_games(fresh: int, blocks: int, enough: bool) -> list[Check]:
    """Returns a check that says how many blocks were left out, or no check if none was."""
    if fresh == blocks:
        return []
    detail = f"{blocks - fresh} of {blocks} blocks repeated earlier games, and were left out."
    remedy = (
        " List config values to draw under [process.vary], or, if the game has randomness that its "
        "records do not show, set deterministic = false under [process]."
    )
    return [Check("distinct_games", enough, detail if enough else detail + remedy)]
