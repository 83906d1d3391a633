"""Checking a policy before an eval, and playing a stored game again in the foreground."""

from contextlib import closing, suppress
from dataclasses import replace

from filmroom.errors import InputError
from filmroom.executors.pool import ProcessPool
from filmroom.lab.game_parts import hosted_game, player_settings
from filmroom.lab.parts import LabParts
from filmroom.loop.play.policy_check import PolicyCheck, check_policy
from filmroom.loop.progress import Listener
from filmroom.platform.errors import NotFoundError
from filmroom.plugin.engine import ProcessEngine
from filmroom.policies.library import is_policy_file, policy_file
from filmroom.runners.builtin import BuiltinRunner
from filmroom.runners.foreground import Replayed, play_in_foreground
from filmroom.wire.jobs import EpisodeJob, SeatJob


def check_lab_policy(parts: LabParts, ref: str, listener: Listener) -> PolicyCheck:
    """See `Lab.check_policy`."""
    context, game, settings = parts.context, parts.game, parts.settings
    if not isinstance(engine := game.engine, ProcessEngine):
        raise InputError(f"{game.name} has no built-in engine. Try `filmroom eval run`.")
    path = context.locate(ref) if is_policy_file(ref) else policy_file(parts.root / "policies", ref)
    name = path.stem if path else parts.context.policy(ref).label
    build = context.policies.build_of(path) if path else parts.context.policy(ref).build
    if not build.has_code:
        raise InputError(f"{name} is known here only by name, so it cannot be played.")
    config = next(iter(hosted_game(parts.root, settings, game).variants.values()))
    job = engine.check_job(config, SeatJob(policy=name, build=build, traced=True))
    job = job.model_copy(update={"version": parts.engines and parts.engines.version()})
    players = replace(player_settings(parts.root, settings), is_check=True)
    with closing(ProcessPool(1)) as pool:  # one worker, so the second game finds what was kept
        runner = BuiltinRunner(pool, settings.eval.decision_seconds, players)
        checked = check_policy(engine, job, runner, parts.state / "policy-check", listener)
    if checked.seconds:
        parts.durations.note_seats(name.partition(":")[0], [checked.seconds])
    return checked


def local_job(parts: LabParts, episode_id: str) -> EpisodeJob | None:
    """How to play an episode again, if this lab played it on its engine."""
    if not (parts.server_url or parts.game.setup.launch()):
        with suppress(NotFoundError):
            return parts.local_platform.job(episode_id)
    return None


def debug(parts: LabParts, episode: str, seat: int | None, tick: int | None) -> Replayed:
    """See `Lab.debug`."""
    episode_id = parts.whole_episode_id(episode) or episode
    if (job := local_job(parts, episode_id)) is None:
        raise InputError("Only a game that this lab played on its engine can be played again.")
    replay = parts.importer.evidence / episode_id / "replay"
    recorded = replay.read_bytes() if replay.exists() else None
    return play_in_foreground(parts.game, job, recorded, seat, tick)
