"""Hosted labs against a real `filmroom serve`, which really plays Crewrift."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import httpx2
import pytest

from filmroom import FilmroomError, Lab
from filmroom.lab import parts
from filmroom.loop.hosted import batches
from filmroom.platform.remote import save_token
from filmroom.server import Host
from filmroom.wire.jobs import PolicyBuild
from tests.docs.test_doc_commands import Borrowed
from tests.games.crewrift.league_player.players import write
from tests.loop.hosted.conftest import findings
from tests.loop.hosted.test_uploads import OLD_SCRIPT

pytestmark = pytest.mark.slow

# The starter would take thousands of games to show a gain in one seat, so these are short games
# in which one seat decides. Those who idle lose: as crew to a late kill, and else to the tasks.
RULES = "\n[config]\ntasksPerPlayer = 1\nkillCooldownTicks = 10\nvoteTimerTicks = 1\n"
PLAYER = """
from filmroom.games.crewrift.policy import GoTo, Kill, Knob, Policy, Report, Work

class Player(Policy):
    tries = Knob(False, "Do its task, or kill at once")
    began = None

    def play(self, view):
        self.began = self.began or (view.tick, view.position)
        ticks, home = view.tick - self.began[0], self.began[1]
        if self.role == "crew":
            works = view.tasks and ticks > 250 and ({is_rival} or self.tries)
            return Work(view.tasks[0]) if works else GoTo(home)
        prey = [each.slot for each in view.players if each.slot not in self.partners]
        if view.bodies and ticks > 1000:
            return Report(view.bodies[0].slot)  # nobody can be killed beside a body
        return Kill(prey[0], witnesses=8) if prey and (self.tries or ticks > 1000) else GoTo(home)
"""


@pytest.fixture(autouse=True)
def _no_tools(tmp_path, monkeypatch):
    """`docker` and `coworld` fail, and tokens are kept apart."""
    failing = dict.fromkeys(("docker", "coworld"), "#!/bin/sh\nexit 1\n")
    for tool in write(tmp_path / "bin", failing).iterdir():
        tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SOFTMAX_CONFIG_DIR", str(tmp_path / "credentials"))


@contextmanager
def serving(lab, *options):
    command = [sys.executable, "-m", "filmroom", "serve", "--port", "0", "--lab", lab, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


@pytest.fixture
def team(lab):
    """The operator's lab, and the address of a server that plays nothing."""
    with Host(lab.local_platform) as host:
        save_token(host.url, lab.local_platform.tokens.create("ann"))
        yield lab, host.url


def test_a_campaign_runs_from_init_to_a_champion_with_no_setting_changed(
    lab, cli, tmp_path, monkeypatch, pool, no_report
):
    with (lab.root / "filmroom.toml").open("a") as settings:
        settings.write(RULES)
    platform = lab.local_platform
    for version in platform.policies():
        platform.as_user(version.owner).set_owner_visible(version.name, True)
    platform.add_policy("my-policy", PolicyBuild(source=PLAYER.format(is_rival=True)), "bob")
    clock = SimpleNamespace(time=time.time, monotonic=time.monotonic, sleep=lambda seconds: None)
    monkeypatch.setattr(batches, "time", clock)
    monkeypatch.setattr(parts, "open_executor", lambda settings: Borrowed(pool))
    mine = tmp_path / "mine"

    with serving(lab.root, "--credits", "500", "--empty-division", "Top") as url:
        monkeypatch.setattr("filmroom.platform.remote.DEFAULT_SERVER", url)
        assert cli("init", mine, "--hosted").code == 0
        save_token(url, cli("token", "create", "ann", "--lab", lab.root).out.strip())
        (mine / "policies/starter.py").write_text(PLAYER.format(is_rival=False))
        assert cli("doctor", "--hosted", "--lab", mine).code == 0
        ran = cli("optimize", "--lab", mine, "--iterations", 1, "--budget", 400, "--json")

    [turn] = ran.json["iterations"]
    assert (turn["verdict"], turn["promoted"]) == ("signal", True)
    assert "Left out of the field league: grinder:v2" in ran.err
    assert ran.json["credits"] == ran.json["episodes"]
    champion = platform.policy(ran.json["champion"])
    assert (champion.owner, champion.build.knobs) == ("ann", {"tries": True})
    with Lab(mine) as opened:
        replays = opened.sql("SELECT replay_status FROM episodes")["replay_status"].to_pylist()
    assert replays == ["verified"] * ran.json["episodes"]


def test_the_starter_and_a_league_player_are_added_as_they_are(team, tmp_path):
    served, url = team
    player = write(tmp_path / "bot", {"player.py": 'import os\nN = int(os.getenv("BOT_N", "3"))'})
    for name, options in (("plain", {}), ("own", {"player": player})):
        with Lab.init(tmp_path / name, server=url, **options) as lab:
            assert {each.state for each in lab.doctor(hosted=True)} == {"ok"}
            ours = lab._parts.uploading_context.policy("champion")
        theirs = served.local_platform.policy(ours.label)
        assert (theirs.owner, theirs.build) == ("ann", ours.build)
    assert ours.name.startswith("ann-own-") and ours.build.knobs == {"bot_n": 3}


def test_a_name_that_means_a_rival_and_not_the_labs_file_is_pointed_out(team, tmp_path, caplog):
    with Lab.init(tmp_path / "mine", server=team[1]) as lab:
        assert lab.policy("starter").owner == "rival"
    assert "For your own, give its path, policies/starter.py" in caplog.text


def test_a_token_alone_adds_no_policy(team, tmp_path, cli, monkeypatch):
    served, url = team
    before = served.policies()
    Lab.init(tmp_path / "mine", server=url).close()

    def refusal():
        ran = cli("doctor", "--hosted", "--lab", tmp_path / "mine", "--json")
        state, detail = findings(ran)["publish"]
        with Lab(tmp_path / "mine") as lab, pytest.raises(FilmroomError) as raised:
            lab.add_policy("policies/starter.py")
        assert (state, detail) == ("problem", str(raised.value))
        return detail

    access = os.access  # since root may write anywhere
    monkeypatch.setattr(os, "access", lambda p, *a, **k: p != served.root and access(p, *a, **k))
    assert "only from those who may write to its lab" in refusal()
    monkeypatch.setattr("filmroom.loop.hosted.team_server.Path", lambda path: tmp_path)
    assert "only on its own machine" in refusal()
    assert served.policies() == before


def test_only_a_user_on_the_servers_machine_is_told_where_its_lab_is(team):
    served, url = team
    token = {"Authorization": f"Bearer {served.local_platform.tokens.create('bob')}"}

    def told(headers):
        return httpx2.get(f"{url}/observatory/whoami", headers=headers).json().get("filmroom_lab")

    assert told(token)["folder"] == str(served.root)
    assert told({}) is None
    assert told(token | {"X-Forwarded-For": "192.0.2.1"}) == {}  # as a proxy passes a caller on


@pytest.mark.parametrize(
    ("keys", "error"),
    [("", "needs a `command`"), ('command = "bot"\npublish.use_llm = true', "no model")],
)
def test_a_policy_that_needs_an_image_is_refused(team, tmp_path, keys, error):
    with Lab.init(tmp_path / "mine", server=team[1]) as lab:
        files = {"my-policy.toml": f'source = "my-policy"\n{keys}', "my-policy/Dockerfile": ""}
        write(lab.root / "policies", files)
        with pytest.raises(FilmroomError, match=error):
            lab.add_policy("policies/my-policy.toml")


def test_an_older_script_is_still_run_and_doctor_says_how_to_replace_it(team, tmp_path):
    with Lab.init(tmp_path / "mine", server=team[1]) as lab:
        (lab.root / "publish.sh").write_text(OLD_SCRIPT)
        with pytest.raises(FilmroomError, match="ended with code 1"):
            lab.add_policy("policies/starter.py")
        assert "Delete publish.sh" in str([each.detail for each in lab.doctor(hosted=True)])
