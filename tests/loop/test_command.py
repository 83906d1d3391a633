"""The `command` proposer, with scripts in place of a coding agent."""

import shutil
import subprocess
import sys
import time

import pytest
import tomli_w

from filmroom import FilmroomError
from filmroom._util.files import read_toml

pytestmark = pytest.mark.slow

HUNT = "        return self.play_imposter(view) if view.alive else None\n"
IDLE = "        return Wait(240)  # as an imposter\n"
FORM = """
import os, pathlib, sys
policy, form = (pathlib.Path(os.environ[f"FILMROOM_{k}"]) for k in ("POLICY", "HYPOTHESIS"))
def propose(old, new, event="hunting"):
    assert old in policy.read_text()
    policy.write_text(policy.read_text().replace(old, new))
    text = form.read_text().replace('= ""', '= "Words."')
    form.write_text(text.replace('activation = "Words."', f'activation = "{event}"'))
"""
FIRES = f'        self.trace.event("hunting")\n{HUNT}'
NEVER_FIRES = f'        if view.tick < 0: self.trace.event("hunting")\n{IDLE}'
AGENT = f"""{FORM}
brief = sys.stdin.read()
if "did not fire" not in brief:
    propose({IDLE!r}, {NEVER_FIRES!r})
else:
    propose({IDLE!r}, {FIRES!r})
"""


def test_a_real_edit_is_smoke_tested_judged_and_promoted(open_lab, tmp_path, no_report):
    root = open_lab(tmp_path / "my lab").root
    source = (root / "policies/starter.py").read_text()
    (root / "policies/timid.py").write_text(source.replace(HUNT, IDLE))
    (root / "agent.py").write_text(AGENT)
    settings = read_toml(root / "filmroom.toml")
    settings["goal"] |= {"policy": "timid", "role": "imposter", "effect": 0.3, "margin": 0.3}
    settings["eval"] |= {"roles": "imposter"}
    settings |= {"proposer": {"command": "{python} agent.py"}, "budget": {"baseline": 10}}
    (root / "filmroom.toml").write_text(tomli_w.dumps(settings))

    lab = open_lab(root)
    never_ran, real = lab.optimize(iterations=2, budget=700).iterations
    assert (never_ran.verdict, never_ran.episodes) == ("did_not_fire", 6)
    assert (real.verdict, real.promoted) == ("signal", True)
    assert "ticks match the replay" in lab.hypotheses()[1].smoke.results[0].detail
    assert FIRES in lab.policy("champion").build.source
    assert IDLE in (root / "policies/timid.py").read_text()


def test_the_brief_has_the_goal_the_patterns_and_the_worst_moments_in_pictures(
    local_lab, open_lab, tmp_path, no_report
):
    root = shutil.copytree(local_lab.root, tmp_path / "lab")
    with (root / "filmroom.toml").open("a") as settings:
        settings.write('baseline = 60\n[proposer]\ncommand = "true"\n')
    open_lab(root).optimize(iterations=1)
    kept = root / ".filmroom/commands/proposal-1-1"
    brief = (kept / "BRIEF.md").read_text()
    for words in (
        "Win more games",
        "in starter:v1 against",
        "The chance to win fell",
        "`bluff` = 0.3",
    ):
        assert words in brief
    for picture in ("heatmap", "kills", "moment-1"):
        assert f"pictures/{picture}.png" in brief
        assert (kept / f"pictures/{picture}.png").read_bytes().startswith(b"\x89PNG")


BROKEN = {
    "propose('class Dial', 'class Dial(')": "SyntaxError",
    "propose('class Dial', 'import os; os._exit(0)\\nclass Dial')": "exits the process",
    "propose('', '')": "changed neither",
    "propose('Dial', 'Dual', '')": "names no data.activation",
    "pass": "fill in pattern",
    "form.write_text('[[')": "not valid TOML",
    "form.write_text('change.variants = [{policy = \"sleuth\"}]')": "must be a file here",
    "sys.exit('out of credits')": "code 1. out of credits",
}


def scripted(casino, script, seconds=60, **budget):
    proposer = {"command": ["{python}", "-c", FORM + script, "{lab}"], "seconds": seconds}
    return casino(proposer=proposer, budget={"baseline": 10, **budget})


def test_each_broken_proposal_is_recorded_and_the_loop_goes_on(casino):
    cases = f"exec({list(BROKEN)!r}[sys.stdin.read().count('- turn ')])"
    made = scripted(casino, cases, plateau=len(BROKEN))
    done = made.lab.optimize()
    for turn, cause in zip(done.iterations, BROKEN.values(), strict=True):
        assert (cause in turn.reason, turn.verdict) == (True, None), turn.reason
    assert (done.episodes, "could not be used" in done.stopped) == (10, True)
    assert "out of credits" in (made.lab.root / "FINDINGS.md").read_text()
    assert len(made.lab.optimize(proposer="knobs", budget=200).iterations) > len(BROKEN)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def ends(pid):
    deadline = time.monotonic() + 30
    while is_running(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not is_running(pid)


def test_a_command_past_its_time_is_stopped_with_its_children(casino):
    proposer = {"command": ["sh", "-c", 'sleep 600 & echo $! > "$0/pid"; wait', "{lab}"]}
    made = casino(proposer=proposer | {"seconds": 1}, budget={"baseline": 10})
    [turn] = made.lab.optimize(iterations=1).iterations
    assert "stopped after its 1 seconds" in turn.reason
    assert ends((made.lab.root / "pid").read_text().strip())


def test_a_command_does_not_outlive_a_loop_that_is_killed(tmp_path):
    program = (
        "from pathlib import Path; from filmroom.loop.commands import Commands; here = Path.cwd(); "
        "Commands(here, here).run('it', ['sh', '-c', 'sleep 0.5; echo $$ >p; mv p pid; sleep 600'],"
        " {}, folder=here, seconds=600, log='log')"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as loop:
        while not (tmp_path / "pid").exists() and loop.poll() is None:
            time.sleep(0.05)
        loop.kill()
    assert ends((tmp_path / "pid").read_text().strip())


def test_changes_to_the_goal_the_metrics_or_the_record_are_not_taken(casino):
    made = scripted(
        casino,
        "propose('Dial', 'Dual'); lab = pathlib.Path(sys.argv[1])\n"
        "(lab / 'filmroom.toml').write_text('game = \"easier\"')\n"
        "(lab / 'metrics').mkdir(); (lab / 'metrics/win_rate.sql').write_text('SELECT 1')\n"
        "(lab / 'record/campaigns.json').unlink()",
    )
    root, before = made.lab.root, (made.lab.root / "filmroom.toml").read_text()
    done = made.lab.optimize(iterations=1)
    assert "filmroom.toml, metrics/win_rate.sql, record/campaigns.json" in done.iterations[0].reason
    assert ((root / "filmroom.toml").read_text(), [*root.glob("metrics/*")]) == (before, [])
    assert (done.champion, made.lab.hypotheses()) == ("dial:v1", [])
    [aside] = root.glob(".filmroom/commands/not-taken-*/filmroom.toml")
    assert "easier" in aside.read_text()


def test_nor_are_they_when_the_loop_was_killed_meanwhile(casino):
    lab = scripted(casino, "pass").lab
    killed = (
        "import os, pathlib; from filmroom.loop.record.protected_files import *\n"
        "lab = pathlib.Path.cwd()\n"
        "with ProtectedFiles(lab, lab / '.filmroom/commands').guarding():\n"
        "    (lab / 'record/chain.json').write_text('[]'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", killed], cwd=lab.root, check=True)
    with pytest.raises(FilmroomError, match=r"Put back: record/chain\.json"):
        lab.optimize(iterations=1)
    assert len(lab.optimize(iterations=1).iterations) == 1
