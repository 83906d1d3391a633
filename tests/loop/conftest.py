"""A platform whose outcomes are drawn from known chances, under the real importer and record."""

import random

import pytest
import tomli_w

from filmroom._util import files
from filmroom.loop.play.batches import Played
from tests.support import GAME, episode_row, results, write_episode

POLICY = """
from filmroom.games.crewrift.policy import Knob, Policy
class Dial(Policy):
    skill = Knob(0, "How well it plays", low=0, high=9)
    stealth = Knob(0, "How well it hides", low=0, high=9, role="imposter")
"""


class Casino:
    """`chance(knobs, role, field)` is the tested policy's chance to win.

    `tamper(plan, row, filed)` may change an episode's row and results in place, or return "lost".
    """

    def __init__(self, lab, folder):
        self.lab, self.folder = lab, folder
        self.chance = lambda knobs, role, field: 0.4
        self.tamper = lambda plan, row, filed: None
        self.batches, self.plans = {}, []

    def play(self, plans, design, title, key, listener):
        key = key or f"unkeyed {len(self.batches)}"
        if key not in self.batches:
            self.batches[key] = [self._episode(plan) for plan in plans]
            self.plans += plans
            self.lab.import_episodes(*filter(None, self.batches[key]))
        return Played([key], [folder and folder.name for folder in self.batches[key]])

    def _episode(self, plan):
        luck = random.Random(f"{plan.seed} {plan.roster} {plan.salts}")
        slot = int(plan.tags["seats"].split(",")[0].replace("none", "0"))
        pinned = [
            n for n, seat in enumerate(plan.config.get("slots", [])) if seat["role"] == "imposter"
        ]
        imposters = pinned or random.Random(plan.seed).sample(range(8), 2)
        role, other = ("imposter", "crew") if slot in imposters else ("crew", "imposter")
        knobs = self.lab.local_platform.policy(plan.roster[slot]).build.knobs_for(plan.salts[slot])
        won = luck.random() < self.chance(
            {"skill": 0, "stealth": 0} | knobs, role, plan.tags["field"]
        )
        filed = results(imposters, role if won else other)
        filed["tasks"][slot] = (2 + knobs.get("skill", 0) // 2 + luck.randrange(3)) * (
            role == "crew"
        )
        config = plan.config | {"seed": plan.seed}
        row = episode_row(plan.roster, tags=plan.tags, game_config=config, coworld_version="1")
        return (
            None
            if self.tamper(plan, row, filed) == "lost"
            else write_episode(self.folder, row, filed)
        )


def settings(**changes):
    goal = {
        "sentence": "Win.",
        "policy": "dial",
        "metric": "win_rate",
        "effect": 0.2,
        "margin": 0.3,
    }
    keys = {"game": "crewrift", "fields": {"house": {"opponents": ["grinder", "sleuth"]}}}
    keys["engine"] = GAME.engine.versions[
        0
    ]  # luck is drawn from labels, which a new house would change
    return keys | changes | {"goal": goal | changes.get("goal", {})}


@pytest.fixture
def casino(open_lab, tmp_path, no_report):
    """Makes a lab with these changes to its settings, played in a `Casino`."""

    def make(name="lab", **changes):
        files.write_atomically(tmp_path / name / "policies/dial.py", POLICY)
        files.write_atomically(
            tmp_path / name / "filmroom.toml", tomli_w.dumps(settings(**changes))
        )
        lab = open_lab(tmp_path / name)
        lab.add_policy("policies/dial.py")
        made = Casino(lab, tmp_path / f"{name}-episodes")
        lab._parts.batch_runner = made
        return made

    return make


def draft(lab, name="h", variants=({"skill": 9},), data=None, **prediction):
    parts = {
        "pattern": "Seen.",
        "mechanism": "Why.",
        "change": {"variants": [{"knobs": knobs} for knobs in variants]},
    }
    return lab.new_hypothesis(
        name, parts | {"prediction": {"null": "Nothing moves."} | prediction, "data": data or {}}
    )


def tried(lab, name="h", **options):
    draft(lab, name, **options)
    lab.register(name)
    return lab.test(name)


def checks(outcome):
    return {check.name: check for check in outcome.lead.checks}


def skilful(knobs, role, field):
    return 0.3 + 0.05 * knobs["skill"]


def stealthy(knobs, role, field):
    return 0.2 + 0.07 * knobs["stealth"] * (role == "imposter")
