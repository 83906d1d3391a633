"""The division, the variant and the field that a hosted lab takes from its league."""

import json
from collections import Counter

import pytest

from filmroom import FilmroomError, Lab
from filmroom._util.files import read_toml
from filmroom.loop.design import PlannedArm
from filmroom.platform.errors import ForbiddenError, SelectionError
from filmroom.platform.remote import RemotePlatform
from tests.loop.hosted.conftest import seated
from tests.loop.hosted.softmax import RIVALS
from tests.platform.proxy import ALWAYS, edit_json, forward, respond
from tests.platform.toy import body

UNMATCHED = {"match_seeds": False}


def change_leagues(server, change):
    server.proxy.on("/v2/leagues/", forward, ALWAYS)
    server.proxy.on("/v2/leagues", edit_json(change), ALWAYS)


def change_league(server, change):
    """Changes the league where divisions show it."""
    edit = edit_json(lambda rows: [change(row["league"]) for row in rows])
    server.proxy.on("/v2/divisions?", edit, ALWAYS)


def test_the_default_division_is_the_highest_that_has_members(softmax, hosted):
    server = softmax(empty_division="Masters", play=False)
    assert {b["target"]["division_id"] for b in hosted(server).preview()} == {"div_local"}
    with pytest.raises(FilmroomError, match="Nobody else is on the leaderboard of Masters"):
        hosted(server, hosted={"division": "masters"}).preview()


def test_one_of_several_leagues_must_be_named_but_a_disabled_one_does_not_count(
    softmax, hosted, cli, tmp_path
):
    server, other = softmax(play=False), {"id": "league_2", "name": 'The "other"'}
    change_leagues(server, lambda rows: rows.append(rows[0] | other))
    with pytest.raises(FilmroomError, match=r'Set hosted.league.*filmroom, The "other"'):
        hosted(server).preview()
    assert cli("init", tmp_path / "b", "--server", server.url, "--league", other["name"]).code == 0
    assert read_toml(tmp_path / "b/filmroom.toml")["hosted"]["league"] == other["name"]
    other["disabled_at"] = "2026-01-01T00:00:00Z"
    assert hosted(server).preview()


CLASSIC = "crewrift-classic"
_ROTATION = {"settings": {"ladder": {"scheduler": {"variant_rotation": [CLASSIC]}}}}
_SEEDS = [{"league_id": "league_local", "default_variant_id": CLASSIC}]
WAYS_TO_STATE_IT = {
    "config": lambda server: change_league(
        server, lambda league: league.update(commissioner_config={"default_variant_id": CLASSIC})
    ),
    "name": lambda server: change_league(server, lambda row: row.update(name="Crewrift Classic")),
    "ladder": lambda server: server.proxy.on(
        "/settings", respond(200, json.dumps(_ROTATION).encode()), ALWAYS
    ),
    "seed": lambda server: server.proxy.on(
        "league-seeds", respond(200, json.dumps(_SEEDS).encode()), ALWAYS
    ),
}


@pytest.mark.parametrize("way", WAYS_TO_STATE_IT)
def test_a_league_that_states_its_variant_is_asked_for_it(softmax, hosted, way):
    WAYS_TO_STATE_IT[way](server := softmax(play=False))
    assert {b["target"]["variant_id"] for b in hosted(server).preview(budget=20)} == {CLASSIC}


@pytest.mark.parametrize(
    ("variant", "metric"), [(CLASSIC, "win_rate"), ("crewrift-prime", "score")]
)
def test_the_leagues_variant_decides_the_config_and_whether_the_usual_points_apply(
    softmax, hosted, variant, metric
):
    server = softmax(variant=variant, play=False)
    change_league(server, lambda league: league.update(id="league_1"))  # as it is on Softmax
    lab = hosted(server)
    campaign = lab._parts.context.next_campaign(new=False, seed=None)
    assert (campaign.design.variant, campaign.goal.objective) == (variant, metric)
    assert ("raises the win rate" in campaign.design.notes[-1]) == (metric == "win_rate")
    for request in lab.preview(budget=20):
        assert request["game_config_overrides"].keys() <= {"slots", "seed"}
    own_points = hosted(server, goal={"effect": 5, "range": [0, 150]})
    assert own_points.plan_eval().metric == "score"


def test_a_variant_that_is_not_the_leagues_is_pointed_out(softmax, hosted):
    server = softmax(variant=CLASSIC, play=False)
    lab = hosted(server, variant="crewrift-prime")
    assert (
        f"The league plays {CLASSIC}, and this lab crewrift-prime" in lab.plan_eval().warnings[-3]
    )
    server.proxy.on("/v2/coworlds/", respond(404), ALWAYS)
    with pytest.raises(FilmroomError, match=f'Set variant = "{CLASSIC}"'):
        hosted(server, "blind").run_eval("rival-a", episodes=20)
    assert len(server.batches()) == 1


def test_a_rival_who_refuses_private_batches_is_left_out_unless_they_are_public(softmax, hosted):
    server, said = softmax(play=False), []
    server.limit("rival-c")
    assert seated(hosted(server), listener=said.append) == [*RIVALS[:2], *RIVALS[3:8]]
    assert "rival-c:v1" in said[1].text and "hosted.private = false" in said[1].text
    named = hosted(server, "named", fields={"league": {"opponents": ["rival-a", "rival-c"]}})
    assert seated(named) == ["rival-a"]
    with pytest.raises(FilmroomError, match=r"may not seat rival-c:v1.*hosted.private"):
        hosted(server, "duel", goal={"shape": "rival", "rival": "rival-c"}).preview()
    public = hosted(server, hosted={"private": False})
    assert seated(public) == RIVALS[:7] and not any(b["private"] for b in public.preview())


@pytest.mark.slow
@pytest.mark.parametrize("names_the_rival", [True, False])
def test_a_rival_is_left_out_after_a_refusal_if_only_its_owner_may_ask(
    softmax, hosted, names_the_rival
):
    server = softmax()
    server.limit("rival-c")
    server.proxy.on("/selection-access", respond(403), ALWAYS)
    if not names_the_rival:
        bare = b'{"detail": "Not allowed", "type": "policy_selection_not_allowed"}'
        server.proxy.on("/experience-requests", respond(409, bare))
    lab = hosted(server, hosted=UNMATCHED)
    done = lab.run_eval("rival-i", episodes=3, seed=1)
    assert done.episodes == 3 and any("rival-c:v1" in text for text in done.warnings)
    assert server.paid() == (3 if names_the_rival else 3 + 7)  # one to try each of the others
    assert "rival-c" not in seated(hosted(server))


def test_credits_that_run_out_while_rivals_are_tried_pause_the_work(softmax, hosted):
    server = softmax(weekly_credits=0, play=False)
    bare = b'{"detail": "Not allowed", "type": "policy_selection_not_allowed"}'
    server.proxy.on("/experience-requests", respond(409, bare))
    with pytest.raises(FilmroomError, match=r"Paused, because the credits .* next refill"):
        hosted(server, hosted=UNMATCHED).run_eval("rival-i", episodes=3, seed=1)


@pytest.mark.slow
def test_a_rival_who_refuses_later_stops_the_campaign_and_keeps_its_results(softmax, hosted):
    server = softmax()
    lab = hosted(server, hosted=UNMATCHED)
    draft = {"pattern": "Seen.", "mechanism": "Why.", "prediction": {"null": "No."}}
    lab.new_hypothesis("h", draft | {"change": {"variants": [{"knobs": {"bluff": 0}}]}})
    lab.register("h")
    server.limit("rival-a")
    with pytest.raises(FilmroomError, match=r"may not seat rival-a:v1.*--new-campaign"):
        lab.test("h")
    assert len(lab._parts.record.campaigns()) == 1
    assert ("field", "problem") in [(d.part, d.state) for d in lab.doctor(hosted=True)]
    assert "rival-a" not in seated(lab, new_campaign=True)


@pytest.mark.slow
def test_the_official_client_sets_who_may_seat_a_policy(softmax):
    client = pytest.importorskip("coworld.api_client").CoworldApiClient
    server = softmax(play=False)
    policy_id, url = server.platform.policy("rival-a").policy_id, server.host.url
    with client(server_url=url, token=server.platform.tokens.create("bob")) as bob:
        bob.set_policy_selection_access(policy_id, selection_scope="owner_visible")
        assert bob.get_policy_selection_access(policy_id).selection_scope == "owner_visible"
        request = body(1, ["rival-a:v1"] * 8, private=True)
        assert bob.create_experience_request(request).episode_count == 1
    with pytest.raises(ForbiddenError, match="Only bob"):
        server.platform.as_user("ann").set_owner_visible("rival-a", False)
    ann = RemotePlatform(server.url)
    with pytest.raises(SelectionError, match=r"rival-a:v1.*HTTP 409"):
        ann.create_batch(request)
    assert ann.create_batch(request | {"private": False}).episode_count == 1


def test_a_league_is_only_for_a_hosted_lab(tmp_path):
    with pytest.raises(FilmroomError, match="--league is for a hosted lab"):
        Lab.init(tmp_path, league="Classic")


def rosters(lab, design, arm=("a", "mine"), blocks=400):
    plans = design.plans(lab._parts.game, 1, range(blocks), [PlannedArm(*arm)], "test")
    return [[label for label in plan.roster if label != "mine"] for plan in plans]


def test_a_large_field_seats_each_rival_once_and_by_weight(softmax, hosted):
    server = softmax(play=False)
    lab = hosted(server)
    design = lab._parts.context.design()
    assert {len(set(roster)) for roster in rosters(lab, design)} == {7}
    assert {len(set(roster)) for roster in rosters(lab, design, ("field", None))} == {7}

    weights = dict.fromkeys(RIVALS, 1) | {"rival-a": 4, "rival-b": 0.25}
    duel = {"shape": "rival", "rival": "rival-i"}
    lab = hosted(server, "weighted", fields={"league": {"opponents": weights}}, goal=duel)
    drawn = rosters(lab, lab._parts.context.design())
    seats = Counter(label for roster in drawn for label in roster)
    assert {len(set(roster)) for roster in drawn} == {7}
    assert seats["rival-a:v1"] > seats["rival-c:v1"] > 2 * seats["rival-b:v1"] > 0

    lab = hosted(server, "small", fields={"league": {"leaderboard": 3}})
    assert not lab._parts.context.design().distinct


def test_a_stored_campaign_keeps_its_draw_and_its_blocks(softmax, hosted):
    lab = hosted(softmax(play=False))
    context = lab._parts.context
    campaign = context.next_campaign(new=False, seed=None).model_dump(mode="json")
    del campaign["design"]["distinct"], campaign["design"]["notes"]
    (lab.root / "record/campaigns.json").write_text(json.dumps([campaign]))
    stored = context.next_campaign(new=False, seed=None).design
    assert rosters(lab, stored) == rosters(lab, context.design())
    [plan] = stored.plans(context.game, 1, range(1), [PlannedArm("a", "mine")], "test")
    # As the first release gave them for this design.
    assert (plan.tags["block"], "".join(label[-4] for label in plan.roster)) == (
        "db724a0b47ab-000000",
        "cfmcgeaf",
    )
    assert context.design(anew=True).distinct
