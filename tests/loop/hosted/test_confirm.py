"""One lab that searches locally and confirms on a server. Both draw games from known chances."""

import json

import pytest
import tomli_w

from filmroom import FilmroomError, InputError, Lab
from filmroom._util.files import read_toml
from filmroom.loop.confirm.signals import ConfirmationRecord
from filmroom.loop.hosted.versions import HostedRegistry
from filmroom.loop.record.folder import Record, RegisteredTest
from filmroom.platform.remote import RemotePlatform
from filmroom.report.page import report_html
from tests.loop.conftest import tried
from tests.loop.hosted.conftest import findings
from tests.platform.proxy import ALWAYS, respond

pytestmark = pytest.mark.slow


@pytest.fixture
def both(casino, softmax):
    """Makes a lab and its server. Locally, each step of skill or stealth wins far more."""

    def make(hosted_chance, confirm=None, **options):
        server = softmax(**options)
        server.games.chance = hosted_chance
        keys = {"platform": server.url, "effect": 0.4, "margin": 0.6} | (confirm or {})
        made = casino(
            goal={"effect": 0.4, "margin": 0.6}, confirm=keys, hosted={"batch": 20, "in_flight": 80}
        )
        made.chance = lambda knobs, role, field: (knobs["skill"] + knobs["stealth"]) / 10
        return made.lab, server

    return make


def promote(lab, name, knobs, **prediction):
    outcome = tried(lab, name, variants=[knobs], **prediction)
    lab.promote(name)
    return outcome.lead


def with_skill(knobs):
    return float(knobs["skill"] > 0)


def edited(lab, open_lab, **confirm):
    keys = read_toml(lab.root / "filmroom.toml")
    keys["confirm"] |= confirm
    (lab.root / "filmroom.toml").write_text(tomli_w.dumps(keys))
    return open_lab(lab.root)


def page_of(lab):
    parts = lab._parts
    stores = parts.record, parts.warehouse, parts.catalog, parts.win_models
    return report_html("lab", *stores, hosted=parts.hosted_results())


def test_only_a_local_signal_is_paid_for_and_the_two_halves_stay_apart(both, cli):
    lab, server = both(with_skill, weekly_credits=1000, episode_credits=0.5)
    for name in ("idle-1", "idle-2"):
        assert tried(lab, name, variants=[{"skill": 0}], data={"episodes": 2}).winner is None
    assert lab.confirm().tests == [] and server.proxy.seen == []

    local = promote(lab, "skill", {"skill": 9})
    dry = cli("confirm", "--dry-run", "--lab", lab.root)
    assert sum(body["num_episodes"] for body in dry.json) == 80
    assert "You have 1,000 credits" in dry.err and "No local signal" not in dry.err
    assert {request.method for request in server.proxy.seen} == {"GET"} and server.calls() == []
    status = lab.status()
    assert (status.confirmation.waiting, status.next) == ("dial:v2", "filmroom confirm")

    found = lab.confirm()
    [test] = found.tests
    assert (found.champion, found.waiting, found.stopped) == ("dial:v2", None, None)
    assert found.uploaded_as.startswith("ann-lab-") and found.uploaded_as in found.submit
    assert (test.baseline, test.local.estimate) == ("dial:v1", local.decision.estimate)
    assert test.hosted.estimate == 1 != test.local.estimate
    assert (found.episodes, found.credits) == (server.paid(), server.paid() / 2)
    assert [call[-1].rpartition("-")[2] for call in server.calls("docker", "build")[::2]] == [
        "player"
    ] * 2

    with Lab(lab.root, hosted=True) as hosted:
        [registered] = hosted.hypotheses()
        ours, theirs = (
            set(each.sql("SELECT episode_id FROM episodes")["episode_id"].to_pylist())
            for each in (lab, hosted)
        )
        assert len(theirs) == server.paid() and not ours & theirs
        assert set(registered.inputs["episodes"]) == theirs
        assert hosted.recompute("confirm-1")[found.uploaded_as].verdict == "signal"
        with pytest.raises(InputError, match="only tests local signals"):
            hosted.optimize()
    first_local = lab.hypotheses()[0].registration
    assert test.alpha == first_local.rule.alpha > local.decision.alpha
    assert registered.registration.seed != first_local.seed
    assert lab.status().episodes == status.episodes

    seen = len(server.proxy.seen)
    assert lab.confirm() == found and len(server.proxy.seen) == seen
    assert "The confirmed champion is dial:v2" in cli("status", "--lab", lab.root).out
    assert "Hosted campaign 1" in (lab.root / "FINDINGS.md").read_text()
    checks = findings(cli("doctor", "--hosted", "--lab", lab.root, "--json"))
    assert {state for state, _ in checks.values()} == {"ok"}
    assert "1 verdicts recompute" in checks["hosted record"][1]
    assert cli("--hosted", "rollback", "--lab", lab.root).code == 0
    assert (lab.confirmation().champion, lab.policy("champion").label) == (None, "dial:v2")
    assert lab.confirm().tests[0].confirmed is False and server.paid() == found.episodes


def test_a_gain_that_does_not_carry_over_is_tested_once_and_counts_in_the_agreement(both):
    lab, server = both(lambda knobs: float(knobs["stealth"] > 0))
    first = promote(lab, "first", {"skill": 4})
    failed = lab.confirm()
    assert (failed.champion, failed.waiting, failed.submit) == (None, None, None)
    assert "dial:v2, was tested and is not confirmed" in " ".join(lab.status().lines())
    assert lab.confirm().episodes == server.paid() == failed.episodes
    assert "too few to say" in page_of(lab)
    assert lab.confirm(again=True).tests[1].alpha < failed.tests[0].alpha

    second = promote(lab, "second", {"stealth": 6}, role="imposter")
    found = lab.confirm()
    last = found.tests[-1]
    assert (found.champion, last.baseline, last.role) == ("dial:v3", "dial:v1", None)
    assert last.local_tests == ["first", "second"]
    summed = first.decision.estimate + second.decision.estimate / 4  # two seats of eight
    assert last.local.estimate == pytest.approx(summed)
    [agreement] = found.agreement
    assert (agreement.tests, agreement.same_sign) == (3, 1)
    assert [test.hosted.estimate for test in found.tests] == [0, 0, 1]
    assert agreement.ratio.low < 0 < 1 < agreement.ratio.high
    assert "cannot yet tell whether local gains carry over" in page_of(lab)

    lab.rollback()
    assert (lab.confirmation().champion, lab.confirmation().waiting) == ("dial:v3", None)


def test_it_resumes_after_a_stop_at_each_step_and_pays_for_nothing_twice(both, monkeypatch):
    lab, server = both(with_skill)
    promote(lab, "skill", {"skill": 9})
    steps = [
        (HostedRegistry, "keep"),
        (Record, "add_campaign"),
        (ConfirmationRecord, "add"),
        (Record, "register"),
        (RegisteredTest, "add_launch"),
        (RemotePlatform, "create_batch"),
        (RegisteredTest, "settle"),
    ]
    for owner, name in steps:

        def then_stop(*arguments, real=getattr(owner, name)):  # noqa: B008
            real(*arguments)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(owner, name, then_stop)
            lab.confirm()
        assert (lab.confirmation().champion, lab.confirmation().waiting) == (None, "dial:v2")
    assert "waiting for a hosted verdict" in page_of(lab)
    found = lab.confirm()
    assert (found.champion, len(found.tests), found.episodes) == ("dial:v2", 1, server.paid())
    assert len(server.calls("coworld", "upload-policy")) == 2


def test_it_waits_for_credits_a_cap_and_a_budget_and_then_goes_on(both, open_lab):
    lab, server = both(
        lambda knobs: 0,
        {"episodes": 40, "effect": 0.2, "margin": 0.6},
        weekly_credits=25,
    )
    promote(lab, "skill", {"skill": 9})
    paused = lab.confirm()
    assert paused.resume_at in paused.stopped and 0 < server.paid() == paused.episodes <= 25
    server.grant(10_000)
    assert "confirm.episodes is used up" in lab.confirm().stopped
    assert server.paid() == 40
    lab = edited(lab, open_lab, episodes=2000)
    assert "cap in credits" in lab.confirm(credits=50).stopped
    assert server.paid() == 50
    found = lab.confirm()
    assert [test.verdict for test in found.tests] == ["no_signal"]
    assert (found.stopped, found.episodes) == (None, server.paid())


def test_a_rival_who_refuses_is_left_out_and_edits_need_a_new_campaign(both, open_lab):
    lab, server = both(lambda knobs: 0)
    server.limit("rival-b")
    server.proxy.on("/selection-access", respond(403, b'{"detail": "Not yours"}'), ALWAYS)
    promote(lab, "skill", {"skill": 9})
    found = lab.confirm()
    assert [test.verdict for test in found.tests] == [None, "no_signal"]
    assert found.episodes == server.paid()

    lab = edited(lab, open_lab, seats=2)
    with pytest.raises(InputError, match="confirm --new-campaign"):
        lab.confirm(again=True)
    assert len(lab.confirm(new_campaign=True).tests) == 2
    with pytest.raises(InputError, match="its uploads are there"):
        edited(lab, open_lab, platform="http://127.0.0.1:1").confirm(again=True)


def test_a_search_is_kept_when_the_platform_cannot_be_used(casino):
    made = casino(confirm={"platform": "http://127.0.0.1:1"}, budget={"baseline": 10})
    made.chance = lambda knobs, role, field: 0.1 * knobs["skill"]
    promote(made.lab, "skill", {"skill": 9})
    with pytest.raises(FilmroomError, match=r"(?s)ended with dial:v2.*token.*filmroom confirm"):
        made.lab.optimize(budget=100)
    assert made.lab.confirmation().waiting == "dial:v2"


def test_init_writes_both_platforms_and_a_dry_run_needs_no_token(cli, tmp_path):
    words = ("init", tmp_path, "--confirm", "--server", "http://127.0.0.1:1/", "--league", "Prime")
    assert cli(*words).code == 0
    keys = read_toml(tmp_path / "filmroom.toml")
    assert (keys["platform"], keys["confirm"]["platform"]) == ("local", "http://127.0.0.1:1")
    assert keys["hosted"]["league"] == "Prime" and (tmp_path / "publish.sh").exists()
    ran = cli("optimize", "--dry-run", "--lab", tmp_path)
    assert "leader-7:v0" in json.dumps(ran.json) and "No local signal is waiting" in ran.err
    assert "[confirm]" in cli(*words).err


def test_a_player_that_could_not_be_built_is_named_before_the_search(casino):
    lab = casino(confirm={"platform": "http://127.0.0.1:1"}, goal={"policy": "bot"}).lab
    (lab.root / "policies/bot.toml").write_text('command = "bot"')
    done = lab.optimize(budget=10)
    assert any("bot has no Dockerfile among its files" in text for text in done.warnings)
    assert (done.confirmation.tests, done.submit) == ([], None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"confirm": {"platform": "softmax"}}, "not a server's address"),
        (
            {"platform": "http://127.0.0.1:1", "confirm": {"platform": "http://127.0.0.1:1"}},
            "local",
        ),
    ],
)
def test_a_wrong_confirm_table_is_named(casino, changes, message):
    with pytest.raises(InputError, match=message):
        casino(**changes)


def test_a_lab_with_no_confirm_table_says_how_to_add_one(lab, cli):
    for words in (("confirm",), ("--hosted", "status")):
        ran = cli(*words, "--lab", lab.root)
        assert (ran.code, "add a [confirm] table" in ran.err) == (2, True)
    assert "filmroom init --hosted" in cli("--hosted", "init", lab.root / "new").err
