"""Finding a lab's policies and games for `diagnose`, `what-if` and `rehearse`."""

import random
from collections import defaultdict
from collections.abc import Sequence

from filmroom._util.files import read_bytes
from filmroom.errors import InputError
from filmroom.lab.debugging import local_job
from filmroom.lab.game_parts import player_settings
from filmroom.lab.parts import LabParts
from filmroom.loop.counterfactual.diagnose import diagnose
from filmroom.loop.counterfactual.playing import Experiments
from filmroom.loop.counterfactual.rehearse import RecordedSeats, Rehearsal, rehearse
from filmroom.loop.counterfactual.what_if import Forks, WhatIf
from filmroom.loop.diagnosing import Diagnose
from filmroom.loop.progress import Listener
from filmroom.loop.record.diagnoses import FacultyDiagnosis
from filmroom.plugin.experiments import ExperimentEngine
from filmroom.runners.builtin import BuiltinRunner
from filmroom.wire.jobs import SeatJob
from filmroom.wire.layout import file_name


def _experiments(parts: LabParts, listener: Listener) -> Experiments:
    if not isinstance(engine := parts.game.engine, ExperimentEngine):
        raise InputError(f"{parts.game.name} has no built-in engine that can play experiments.")
    players = player_settings(parts.root, parts.settings)
    runner = BuiltinRunner(parts.pool, parts.settings.eval.decision_seconds, players)
    return Experiments(parts.game, engine, runner, parts.state, listener)


def _seat(parts: LabParts, ref: str) -> SeatJob:
    version = parts.context.policy(ref)
    if not version.build.has_code:
        raise InputError(f"{version.label} is known here only by name, so it cannot be played.")
    return SeatJob(policy=version.label, build=version.build)


def _replay(parts: LabParts, episode_id: str) -> bytes | None:
    path = parts.importer.evidence / episode_id / file_name("replay")
    return read_bytes(path) if path.is_file() else None


def _or_new(seed: int | None) -> int:
    return random.SystemRandom().randrange(2**31) if seed is None else seed


def diagnose_policy(
    parts: LabParts,
    policy: str,
    reference: str | None,
    role: str | None,
    episodes: int,
    seed: int | None,
    listener: Listener,
) -> FacultyDiagnosis:
    """See `Lab.diagnose`."""
    experiments = _experiments(parts, listener)
    if parts.engines is None:
        raise InputError("diagnose needs a lab that plays on the built-in engine.")
    label, other = _seat(parts, policy).policy, _seat(parts, reference) if reference else None
    chosen = parts.role_or_any(role)
    found = diagnose(parts.context, experiments, label, other, chosen, episodes, _or_new(seed))
    parts.diagnoses.add(found)
    return found


def diagnosing(parts: LabParts, listener: Listener) -> Diagnose | None:
    """What `optimize` diagnoses its champion with. None if the lab cannot."""
    if parts.engines is None or not isinstance(parts.game.engine, ExperimentEngine):
        return None
    return lambda policy, episodes, seed: diagnose_policy(
        parts, policy, None, None, episodes, seed, listener
    )


def what_if(
    parts: LabParts,
    episode: str,
    seat: int,
    tick: int | None,
    actions: Sequence[str],
    rollouts: int | None,
    seed: int | None,
    stand_ins: bool,
    listener: Listener,
) -> WhatIf:
    """See `Lab.what_if`."""
    if tick is None and actions:
        raise InputError("--do needs --tick. Give neither to review the whole game.")
    experiments, episode_id = _experiments(parts, listener), parts.whole_episode_id(episode) or ""
    if (replay := _replay(parts, episode_id)) is None:
        raise InputError(f"The lab has no replay of {episode_id}.")
    job = None if stand_ins else local_job(parts, episode_id)
    folder = parts.root / "reports" / "what-if" / episode_id
    forks = Forks(experiments, episode_id, replay, job, seat, _or_new(seed), folder)
    return forks.review(rollouts) if tick is None else forks.compare(tick, actions, rollouts)


def rehearse_policy(
    parts: LabParts,
    policy: str,
    against: str,
    games_of: str | None,
    episodes: int,
    listener: Listener,
) -> Rehearsal:
    """See `Lab.rehearse`."""
    experiments, baseline, changed = (
        _experiments(parts, listener),
        _seat(parts, against),
        _seat(parts, policy),
    )
    labels = parts.labels_of(games_of) if games_of else [baseline.policy]
    with parts.warehouse.open() as tables:
        rows = tables.rows(
            """
            SELECT episode_id, slot, role FROM seats JOIN episodes USING (episode_id)
            WHERE list_contains(?, policy) AND began AND replay_status = 'verified'
            ORDER BY created_at DESC, episode_id, slot
            """,
            [labels],
        )
    roles, games = defaultdict[str, dict[int, str]](dict), list[RecordedSeats]()
    for row in rows:
        roles[row["episode_id"]][row["slot"]] = row["role"]
    for episode_id, held in roles.items():
        if len(games) < episodes and (replay := _replay(parts, episode_id)):
            games.append(RecordedSeats(episode_id, replay, held))
    if not games:
        raise InputError(
            f"The lab has no verified replay in which {' or '.join(labels)} played. Play some with "
            "`filmroom eval run`, or name another policy's games with --games-of."
        )
    return rehearse(experiments, changed, baseline, games)
