"""The right policy is blamed, and its owner, and nobody else, learns why."""

import json
import os
import re
import resource
import subprocess
import sys

import pytest

from filmroom import InputError
from filmroom.executors.pool import ProcessPool
from filmroom.games.crewrift.play import loading
from tests.runners.test_builtin import run
from tests.support import GAME, episode_row, house_roster, job, play, policy, write_episode

pytestmark = pytest.mark.slow


def short_game(build):
    return job([build, *house_roster(7)], maxTicks=300)


def own_log(folder):
    return (folder / "logs/policy_agent_0.log").read_text()


def test_a_worker_killed_once_from_outside_blames_nobody(pool, tmp_path):
    once = policy(f"""
        def play(self, view):
            import os
            if view.tick > 200 and not os.path.exists({str(tmp_path / "killed")!r}):
                os.mkdir({str(tmp_path / "killed")!r})
                os.kill(os.getpid(), 9)
    """)
    (_, killed), (_, calm) = (run(pool, tmp_path / name, [short_game(once)])[0] for name in "ab")
    assert (tmp_path / "killed").exists()
    for name in ("player_status.json", "replay"):
        assert (killed / name).read_bytes() == (calm / name).read_bytes()


def test_a_crash_in_compiled_code_leaves_its_frames_in_the_seats_log(pool, tmp_path):
    crasher = policy("""
        def play(self, view):
            __import__("ctypes").string_at(0)
    """)
    [(_, folder)] = run(pool, tmp_path, [short_game(crasher)])
    assert re.search(r"Segmentation fault.*line 5 in play", own_log(folder), re.S)


def test_an_engines_own_error_keeps_its_traceback(pool, tmp_path):
    [(_, folder)] = run(pool, tmp_path, [job(house_roster(), tasksPerPlayer=99)])
    assert "Traceback" in (folder / "logs/game.log").read_text()


def test_what_an_exception_says_is_only_in_its_owners_log(pool, tmp_path):
    secretive = policy("""
        def play(self, view):
            raise type("secret_class", (KeyError,), {})("secret_plan")
    """)
    [(_, folder)] = run(pool, tmp_path, [short_game(secretive)])
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"secret" in path.read_bytes()] == ["policy_agent_0.log"]
    assert "raised KeyError" in (folder / "logs/game.log").read_text()


def test_an_eval_shows_the_first_traceback_and_a_command_that_repeats_it(lab):
    source = policy(
        "def play(self, view):\n    print('at', view.tick)\n    return {}['door']"
    ).source
    (lab.root / "policies/broken.py").write_text(source)
    warning = lab.run_eval("policies/broken.py", episodes=2, seed=1).warnings[0]
    assert "return {}['door']" in warning and "KeyError: 'door'" in warning
    command = [sys.executable, "-m", *warning.rpartition(": ")[2].split(), "--lab", lab.root]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout[:3], "The game is over" in ran.stdout) == (0, "at ", True)
    assert "KeyError: 'door'" in ran.stderr


def hoard(megabytes):
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, -1))
    sys.hoard = bytes(megabytes * 2**20)
    return os.getpid()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says how much is mapped")
def test_a_worker_that_a_job_has_filled_is_replaced():
    pool = ProcessPool(1)
    try:
        first, second, third = (pid for _, pid in pool.map(hoard, [1, 600, 1]))
    finally:
        pool.close()
    assert first == second != third


@pytest.mark.parametrize(
    ("statement", "warning"),
    [
        ("Policy.board = [*getattr(Policy, 'board', ()), 1]", "keeps state in Policy.board"),
        ("helper.seen.append(1)", "keeps state in helper.seen"),
        ("helper.grid[self.slot] += 1", "keeps state in helper.grid"),
        ("sys.board = self.role", "keeps state in sys.board"),
        ("from helper import seen", "helper.py, which is not part of its version"),
        ("exec(open(FOLDER + '/helper.py').read())", "which is not part of its version"),
        (
            "return GoTo(luck.choice(self.ship.tasks)) if self.role == 'imposter' else None",
            "played one seed in two ways",
        ),
        ("open(FOLDER + '/weights.bin').read()", "weights.bin, which is not part of its version"),
        ("return GoTo(luck.choice(self.ship.tasks))", "played one seed in two ways"),
        ("return GoTo(self.rng.choice(self.ship.tasks))", None),
    ],
)
def test_play_that_depends_on_more_than_the_version_and_seed_is_noticed(
    open_lab, tmp_path, statement, warning
):
    (tmp_path / "weights.bin").write_text("1")
    (tmp_path / "helper.py").write_text("import numpy\nseen, grid = [], numpy.zeros(8)")
    top = f"FOLDER = {str(tmp_path)!r}\nimport numpy, random, sys\nluck = random.SystemRandom()\n"
    top += "sys.path.append(FOLDER)\n" + (
        "import helper\n" if statement.startswith("helper") else ""
    )
    lab = open_lab(tmp_path / "lab")
    lab._parts.pool = ProcessPool(1)  # what these policies leave behind must not reach other tests
    (lab.root / "mine.py").write_text(
        top + policy(f"def play(self, view):\n    {statement}").source
    )
    with lab:
        for _ in range(2):
            said = " ".join(lab.run_eval("mine.py", episodes=3, seed=1).warnings)
            assert warning in said if warning else not re.search("state|version|two ways", said)


@pytest.mark.parametrize(
    ("data", "stored"),
    [
        ("{(1, 2): 1}", {"(1, 2)": 1}),
        ("[{frozenset(): {3}}]", [{"frozenset()": [3]}]),
        ("(lambda x: x.append(x) or x)([])", [[[[["list"]]]]]),
        ("10 ** 5000", "int"),
    ],
)
def test_anything_can_be_traced(lab, tmp_path, data, stored):
    build = policy(f"def start(self):\n    self.trace.event('odd\\ud800', x={data})")
    played = play([build, *house_roster(7)], maxTicks=5, traced=True)
    lab.import_episodes(write_episode(tmp_path, episode_row(["a:v1"] * 8), played=played))
    [row] = lab.sql("SELECT data FROM trace_events WHERE event LIKE 'domain.odd%'").to_pylist()
    assert json.loads(row["data"]) == {"x": stored}


def test_a_policy_whose_top_level_never_ends_is_refused(monkeypatch):
    monkeypatch.setattr(loading, "LOADING_SECONDS", 0.2)
    with pytest.raises(InputError, match="still running"):
        GAME.engine.knobs("import time\ntry: time.sleep(2)\nexcept BaseException: pass", "hang.py")


def test_a_policy_may_still_set_a_signals_handler():
    top = "import signal\nsignal.signal(signal.SIGWINCH, signal.SIG_DFL)\n"
    assert GAME.engine.knobs(top + policy("pass").source, "mine.py") == {}
