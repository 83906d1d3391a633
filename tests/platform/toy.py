"""A two-seat game and a scripted runner, for testing everything above the runners."""

import json

from filmroom.errors import InputError
from filmroom.platform.local import Deployment, HostedGame, LocalPlatform
from filmroom.wire.jobs import EpisodeOutcome, EpisodePlan, PolicyBuild


def seat_count(config):
    if unknown := set(config) - {"seats", "seed", "fail", "padding"}:
        raise InputError(f"The toy game has no setting {min(unknown)!r}.")
    return config["seats"]


VARIANTS = {"duel": {"seats": 2, "seed": 0}, "trio": {"seats": 3}}
GAME = HostedGame("toy", "1.0.0", VARIANTS, seat_count)


class ScriptedRunner:
    """Scores seat N with N + 1, last job first. A config with `fail` blames seat 1."""

    def __init__(self):
        self.calls = []

    def run(self, jobs):
        self.calls.append([job for job, _ in jobs])
        for index, (job, folder) in reversed(list(enumerate(jobs))):
            yield index, play(job, folder)


def play(job, folder):
    (folder / "logs").mkdir(parents=True)
    (folder / "logs/game.log").write_text(f"game with seed {job.seed}\n")
    for position, seat in enumerate(job.seats):
        (folder / f"logs/policy_agent_{position}.log").write_text(f"secret of {seat.policy}\n")
        if seat.traced:
            (folder / f"policy_artifact_{position}.zip").write_text(f"zip secret of {seat.policy}")
    if job.config.get("fail"):
        blame = {"error_type": "player_error", "failed_policy_index": 1}
        (folder / "error_info.json").write_text(json.dumps(blame | {"message": "It [b]broke"}))
        return EpisodeOutcome(**blame, error="It [b]broke")
    scores = [position + 1.0 for position in range(len(job.seats))]
    (folder / "results.json").write_text(json.dumps({"scores": scores}))
    (folder / "replay").write_bytes(b"\x00\xffreplay" + bytes(job.config.get("padding", 0)))
    return EpisodeOutcome(scores=scores)


def open_platform(root, runner=None, game=GAME, **deployment):
    """A platform with `mine:v1` of the user me, `theirs:v1` of rival and `bot:v1` of the house."""
    platform = LocalPlatform(root, game, runner or ScriptedRunner(), "me", Deployment(**deployment))
    for name, owner in (("mine", "me"), ("theirs", "rival"), ("bot", "house")):
        platform.add_policy(name, PolicyBuild(source=f"# {name}"), owner)
    return platform


def plans(count, roster=("mine", "theirs"), **fields):
    fields = {"traced": list(range(len(roster)))} | fields
    return [EpisodePlan(roster=list(roster), seed=seed, **fields) for seed in range(count)]


def body(count=2, roster=("mine:v1", "theirs:v1"), **fields):
    seats = [{"player": {"policy_ref": ref}, "slot": slot} for slot, ref in enumerate(roster)]
    return {"roster": seats, "num_episodes": count} | fields


def played(platform, count=2, roster=("mine", "theirs"), config=None, **options):
    """A batch that has been played, with its episodes."""
    batch = platform.submit(plans(count, roster, config=config or {}), **options)
    platform.work([batch.id])
    return platform.batch(batch.id)
