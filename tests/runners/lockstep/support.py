"""Short games with the small Sprite player as a real process."""

import json
import re
from pathlib import Path

import tomli_w

from filmroom.runners.builtin import BuiltinRunner
from filmroom.runners.lockstep.settings import PlayerSettings
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.programs import Program, SourceFile
from tests.support import house_roster, job, policy

SOURCE = Path(__file__).with_name("player.py").read_text()
SHORT = {
    "startWaitTicks": 4,
    "gameInfoTicks": 2,
    "roleRevealTicks": 2,
    "voteTimerTicks": 120,
    "voteResultTicks": 4,
    "gameOverTicks": 6,
    "maxTicks": 250,
}
CALLER = policy("""
    def play(self, view):
        return CallMeeting()
    def after_meeting(self, meeting, ejected):
        self.trace.event("heard", lines=[[line.speaker, line.text] for line in meeting.chat])
""")


def player(habit="", environment=None, **keys):
    files = {
        "bot.py": SourceFile(content=SOURCE),
        "run.py": SourceFile(content="import bot; bot.main()"),
    }
    program = Program(**{"command": "{python} run.py", "snapshot": files} | keys)
    return PolicyBuild(program=program, environment={"HABIT": habit} | (environment or {}))


def short_game(*builds, **options):
    """These builds from slot 0 on, then the house, and last a seat that calls a meeting."""
    return job([*builds, *house_roster(7 - len(builds)), CALLER], **SHORT | options)


class Played:
    def __init__(self, outcome, folder):
        self.outcome, self.folder = outcome, folder

    @property
    def replay(self):
        return (self.folder / "replay").read_bytes()

    def status(self, slot=0):
        seats = json.loads((self.folder / "player_status.json").read_text())["players"]
        return next(seat for seat in seats if seat["slot"] == slot)

    def log(self, slot=0):
        return (self.folder / f"logs/policy_agent_{slot}.log").read_text()

    def pids(self, word="pid"):
        return [int(pid) for pid in re.findall(rf"^{word} (\d+)", self.log(), re.M)]


def run(executor, folder, *jobs, **settings):
    folders = [folder / str(number) for number in range(len(jobs))]
    runner = BuiltinRunner(executor, players=PlayerSettings(**settings))
    outcomes = dict(runner.run(list(zip(jobs, folders, strict=True))))
    return [Played(outcomes[number], each) for number, each in enumerate(folders)]


def write_lab(root, habit="", policy_keys=None, source=SOURCE, **changes):
    """A lab whose goal is about the player, as `policies/wanderer.toml`."""
    (root / "policies/wanderer").mkdir(parents=True)
    (root / "policies/wanderer/bot.py").write_text(source)
    (root / "policies/wanderer/run.py").write_text("import bot\nbot.main()\n")
    keys = {"source": "wanderer", "command": "{python} run.py", "environment": {"HABIT": habit}}
    (root / "policies/wanderer.toml").write_text(tomli_w.dumps(keys | (policy_keys or {})))
    settings = {
        "game": "crewrift",
        "config": SHORT,
        "goal": {"sentence": "Win.", "policy": "wanderer", "metric": "win_rate", "effect": 0.3},
        "fields": {"house": {"opponents": ["grinder", "sleuth"]}},
    }
    (root / "filmroom.toml").write_text(tomli_w.dumps(settings | changes))
    return root
