"""`eval run`: playing some policies on the same games, with no hypothesis to test."""

import json
import random
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from filmroom._util.display import Displayed, Summary
from filmroom._util.files import digest_of, read_json, write_atomically
from filmroom._util.units import counted, percent
from filmroom.analysis.health import idle_players, nobody_won
from filmroom.analysis.survey import RESULT_HEADER, WinRate, survey
from filmroom.errors import FilmroomError, InputError
from filmroom.loop.context import LoopContext
from filmroom.loop.design import Design, PlannedArm
from filmroom.loop.hosting import RivalRefusedError
from filmroom.loop.play.batches import AllFailedError
from filmroom.loop.progress import Listener, collecting_warnings
from filmroom.stats.rates import clustered_rate
from filmroom.warehouse.store import Tables

_MOST_PER_BATCH = 1000


@dataclass(frozen=True)
class HeadToHead:
    """The games of a policy that held every seat of one side, over all sides, and its interval."""

    policy: str
    games: int
    wins: int
    win_rate: float
    low: float
    high: float

    def __str__(self) -> str:
        return (
            f"Over all roles, {self.policy} won {self.wins:,} of {counted(self.games, 'game')}: "
            f"{percent(self.win_rate)} [{percent(self.low)}, {percent(self.high)}]."
        )


@dataclass(frozen=True, repr=False)
class EvalRun(Displayed):
    """The result of `eval run`: the batches, whose episodes are imported, and the win rates."""

    batch_ids: list[str]
    episodes: int
    seed: int
    policies: list[str]
    results: list[WinRate]
    warnings: list[str]
    head_to_head: list[HeadToHead] = field(default_factory=list)

    def summary(self) -> Summary:
        title = f"Played {counted(self.episodes, 'episode')} with seed {self.seed}."
        rows, notes = [row.cells() for row in self.results], [*map(str, self.head_to_head)]
        return Summary(title, RESULT_HEADER, rows, notes + self.warnings)


def run_eval(
    context: LoopContext,
    refs: Sequence[str],
    episodes: int,
    seed: int | None,
    trace: float | None,
    listener: Listener,
) -> EvalRun:
    """Plays each policy on the same `episodes` games, imports them, and returns the win rates.

    A policy that is named twice gets other random numbers the second time.
    """
    if episodes < 1:
        raise InputError("An eval needs at least one episode.")
    refusals: list[str] = []
    while True:
        try:
            return _run(context, refs, episodes, seed, trace, listener)
        except RivalRefusedError as refusal:  # the next try pins the field without that rival
            if str(refusal) in refusals:
                raise
            refusals.append(str(refusal))


def _run(
    context: LoopContext,
    refs: Sequence[str],
    episodes: int,
    seed: int | None,
    trace: float | None,
    listener: Listener,
) -> EvalRun:
    labels = [context.policy(ref).label for ref in refs]
    salts = [labels[:place].count(label) for place, label in enumerate(labels)]
    arms = [
        PlannedArm("salted" if salt else label, label, salt)
        for label, salt in zip(labels, salts, strict=True)
    ]
    design = context.design().model_copy(update={"stint": context.blocks_per_batch()})
    design = design if trace is None else design.model_copy(update={"trace": trace})
    step = max(_MOST_PER_BATCH // len(arms), 1)
    batch_ids: list[str] = []
    episode_ids: list[str] = []
    warnings: list[str] = []
    listener = collecting_warnings(listener, warnings)
    asked = design.model_dump(exclude=design.unused_keys)
    if context.is_hosted:  # the leaderboard may move while an eval waits for credits
        asked["lineups"] = context.settings.model_dump(include={"fields", "goal"})
    request = digest_of([asked, labels, episodes, seed])
    with _resumable(context.state / "evals" / request[:24], seed, design) as (run, seed, design):
        for start in range(0, episodes, step):
            blocks, title = (
                range(start, min(start + step, episodes)),
                f"Eval of {', '.join(labels)}",
            )
            plans = design.plans(context.game, seed, blocks, arms, "eval")
            played = context.batch_runner.play(
                plans, design, title, f"eval {run} from {start}", listener
            )
            batch_ids += played.batch_ids
            episode_ids += filter(None, played.episode_ids)
    with context.warehouse.open(episode_ids) as tables:
        found = survey(tables, policies=labels, rated=False, under_test=True)
        rivals = tables.rows(
            "SELECT policy, count(failure) AS failures, count(*) AS seats FROM seats "
            "WHERE subject IS false GROUP BY ALL HAVING failures > 0 ORDER BY ALL"
        )
        idle, overall = idle_players(tables), _head_to_head(tables, design)
    invalid = [f"{n} episodes are invalid: {cause}." for cause, n in found.episodes.invalid.items()]
    if not found.episodes.valid and found.episodes.invalid.keys() != {"cancelled"}:
        raise FilmroomError(f"Every episode failed: {' '.join(warnings or invalid)}")
    warnings += design.notes + invalid + idle + nobody_won(found.episodes)
    warnings += [
        f"{row.policy} faulted in {row.failures} of {row.scheduled} seats."
        for row in found.reliability
        if row.failures
    ]
    warnings += [
        "The opponent {policy} failed in {failures} of {seats} seats, so the win rates are not "
        "those against a working field.".format(**row)
        for row in rivals
    ]
    return EvalRun(batch_ids, len(episode_ids), seed, labels, found.rows, warnings, overall)


def _head_to_head(tables: Tables, design: Design) -> list[HeadToHead]:
    """Empty unless the policy holds whole sides in turn, since only then is 50% an even match."""
    sides = {cell.role for cell in design.cells}
    if len(sides) < 2 or any(
        design.seats_held(side) < design.roles.count(side or "") for side in sides
    ):
        return []
    rows = tables.rows(
        "SELECT policy, list(win) AS wins, list(block) AS blocks FROM ("
        "  SELECT policy, block, count(*) FILTER (win) > 0 AS win"
        "  FROM seats JOIN episodes USING (episode_id)"
        "  WHERE subject AND valid GROUP BY policy, block, episode_id"
        ") GROUP BY policy ORDER BY policy"
    )
    # A policy that is named twice plays each block twice, and the two games tend to end alike.
    return [
        HeadToHead(
            row["policy"], len(row["wins"]), sum(row["wins"]), rate.rate, rate.low, rate.high
        )
        for row in rows
        if (rate := clustered_rate(row["wins"], row["blocks"]))
    ]


@contextmanager
def _resumable(note: Path, seed: int | None, design: Design) -> Iterator[tuple[str, int, Design]]:
    """Yields an eval's id, seed and design: those of an interrupted run of it, or else new ones."""
    fresh = uuid.uuid4().hex, random.SystemRandom().randrange(2**31) if seed is None else seed
    note.parent.mkdir(exist_ok=True)
    try:
        lock = FileLock(note.with_suffix(".lock")).acquire(timeout=0)
    except Timeout:  # the same request is under way, and this is a second run of it
        yield *fresh, design
        return
    with lock:
        if not (note.exists() and note.stat().st_size):
            write_atomically(note, json.dumps([*fresh, design.model_dump(mode="json")]))
        run, noted_seed, *noted = read_json(note)
        try:
            yield run, noted_seed, Design.checked(noted[0], note) if noted else design
        except (AllFailedError, RivalRefusedError):
            note.unlink()
            raise
        note.unlink()
