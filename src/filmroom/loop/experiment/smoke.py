"""The smoke run: a few traced episodes, played before a test, to check that the change runs."""

from dataclasses import dataclass, field

from filmroom._util.units import counted
from filmroom.analysis.appearances import appearances
from filmroom.loop.context import LoopContext
from filmroom.loop.design import Design
from filmroom.loop.experiment.registration import fresh_seed
from filmroom.loop.progress import Listener
from filmroom.loop.record.entries import BASELINE, Registration, Smoke, SmokeResult
from filmroom.loop.record.folder import RegisteredTest
from filmroom.stats.verdicts import Verdict
from filmroom.warehouse.store import Tables

_MOST_ROUNDS = 3  # episodes that fail to start show nothing, so more are played
_EVENT = "event IN ($1, 'domain.' || $1)"
_COUNTS = f"SELECT episode_id, slot, count FROM trace_counts WHERE {_EVENT}"
_JOINS = f"""
    SELECT episode_id, slot, bool_or(server_tick BETWEEN 0 AND ticks) AS joins
    FROM trace_events JOIN episodes USING (episode_id)
    WHERE {_EVENT} AND replay_status = 'verified' GROUP BY ALL
"""


@dataclass
class _Seen:
    """What an arm's episodes showed. `joins` has an entry per seat that could be checked."""

    played: int = 0
    crashes: int = 0
    fired: int = 0
    joins: list[bool] = field(default_factory=list)


def run_smoke(
    context: LoopContext, test: RegisteredTest, listener: Listener, budget: int
) -> Smoke | None:
    """Plays or resumes a test's smoke run. None if the budget cannot pay for it."""
    registration, data = test.registration, test.registration.hypothesis.data
    assert data.activation
    if (smoke := test.smoke) and smoke.results:
        return smoke
    arms = [registration.arms[0], *registration.candidates]
    seen = {arm.name: _Seen() for arm in arms}
    design = _smoke_design(registration)
    seed = fresh_seed(registration.seed, "smoke", registration.number)
    for number in range(_MOST_ROUNDS):
        blocks = range(number * data.smoke, (number + 1) * data.smoke)
        if not smoke or smoke.blocks < blocks.stop:
            if blocks.stop * len(arms) > budget:
                return None
            smoke = Smoke(blocks=blocks.stop, episodes=blocks.stop * len(arms))
            test.save_smoke(smoke)
        plans = design.plans(context.game, seed, blocks, arms, f"smoke {registration.number}")
        title = f"Smoke run of {registration.name}"
        key = f"smoke {registration.number} of seed {registration.seed}, round {number}"
        played = context.batch_runner.play(plans, design, title, key, listener)
        for place, arm in enumerate(arms):
            episode_ids = [*filter(None, played.episode_ids[place :: len(arms)])]
            with context.warehouse.open(episode_ids) as tables:
                _look(tables, arm.policy or "", data.activation, seen[arm.name])
        if all(each.fired or each.played >= data.smoke for each in seen.values()):
            break
    assert smoke is not None
    results = [
        _result(arm.policy or "", data.activation, seen[arm.name], seen[BASELINE])
        for arm in registration.candidates
    ]
    smoke = smoke.model_copy(update={"results": results})
    test.save_smoke(smoke)
    listener(smoke)
    return smoke


def _smoke_design(registration: Registration) -> Design:
    """Both arms fully traced, in the roles that the prediction is about."""
    design = registration.design
    measured = {stratum.role for stratum in registration.primary.strata}
    roles = [role for role in design.natural_roles() if role in measured]
    design = design.with_cells(
        dict.fromkeys(design.lineups, 1.0), dict.fromkeys(roles or design.natural_roles(), 1.0)
    )
    return design.model_copy(update={"trace": 1.0, "stint": 1})


def _look(tables: Tables, policy: str, event: str, seen: _Seen) -> None:
    counts = {(r["episode_id"], r["slot"]): r["count"] for r in tables.rows(_COUNTS, [event])}
    has_replays = tables.rows("FROM episodes WHERE replay_status = 'verified' LIMIT 1")
    rows = tables.rows(_JOINS, [event]) if has_replays else []
    joins = {(row["episode_id"], row["slot"]): bool(row["joins"]) for row in rows}
    for appearance in appearances(tables, [policy]):
        if appearance.counts:
            seats = [(appearance.episode_id, seat.slot) for seat in appearance.own]
            seen.played += 1
            seen.crashes += appearance.own_failure
            seen.fired += sum(counts.get(seat, 0) for seat in seats)
            seen.joins += [joins[seat] for seat in seats if seat in joins]


def _result(candidate: str, event: str, ours: _Seen, theirs: _Seen) -> SmokeResult:
    episodes = counted(ours.played, "smoke episode")
    verdict: Verdict | None = Verdict.RERUN
    if not (ours.played and theirs.played):
        detail = "No smoke episode could be played. `filmroom survey` shows why."
    elif ours.crashes == ours.played:
        detail = f"{candidate} failed in each of {episodes}. `filmroom policy check` shows why."
    elif theirs.fired:
        detail = f"The baseline logs {event} too, so it cannot show that the change ran."
    elif not ours.fired:
        verdict = Verdict.DID_NOT_FIRE
        detail = f"{event} was never logged in {episodes}. If it is rare, raise `data.smoke`."
    elif ours.joins and not any(ours.joins):
        detail = f"{event} was logged, but at no tick of the replay. Log the server's tick."
    else:
        verdict = None
        detail = f"Only the candidate logged {event}: {ours.fired} times in {episodes}. " + (
            "Its ticks match the replay." if ours.joins else "Its ticks could not be checked."
        )
    return SmokeResult(candidate=candidate, detail=detail, verdict=verdict)
