"""The list of games, against the same questions asked in plain Python."""

from collections import defaultdict

import pytest

from tests.games.crewrift.viewer.staged import HOSTILE
from tests.web.support import client_of, links_in, listed, text_of

OURS = "crewborg-aaln:v1"


@pytest.fixture(scope="module")
def seats(real_lab):
    """Each seat, with its game's columns and the other seats."""
    rows, games = (
        real_lab.sql("FROM seats JOIN episodes USING (episode_id)").to_pylist(),
        defaultdict(list),
    )
    for row in rows:
        games[row["episode_id"]].append(row)
    return [row | {"all": games[row["episode_id"]]} for row in rows]


def opposes(seat, policy):
    return any(o["policy"] == policy and o["role"] != seat["role"] for o in seat["all"])


@pytest.mark.parametrize(
    ("filters", "passes"),
    [
        ({"policy": OURS}, lambda s: s["policy"] == OURS),
        (
            {"policy": "crewborg-aaln", "role": "imposter"},
            lambda s: (s["policy"], s["role"]) == (OURS, "imposter"),
        ),
        ({"policy": OURS, "outcome": "won"}, lambda s: s["policy"] == OURS and s["win"]),
        (
            {"role": "crew", "outcome": "lost", "validity": "valid"},
            lambda s: s["role"] == "crew" and s["valid"] and not s["win"],
        ),
        ({"outcome": "won"}, lambda s: s["policy"] == OURS and s["win"]),
        ({"role": "crew", "opponent": OURS}, lambda s: s["role"] == "crew" and opposes(s, OURS)),
        ({"validity": "invalid"}, lambda s: not s["valid"]),
        ({"validity": "disconnect_timeout"}, lambda s: s["invalid_reason"] == "disconnect_timeout"),
        ({"failed": 1}, lambda s: s["failure"]),
    ],
)
def test_each_filter_lists_the_games_with_such_a_seat(real, seats, filters, passes):
    expected = {seat["episode_id"] for seat in seats if passes(seat)}
    assert sorted(listed(real, **filters)) == sorted(expected) and 0 < len(expected) < 50


def test_a_policys_seats_and_wins_are_those_of_survey(real, real_lab):
    rows = real_lab.survey(policies=[OURS]).rows
    assert len(rows) > 1
    for row in rows:
        only = {"policy": OURS, "role": row.role, "group": row.group, "validity": "valid"}
        words = text_of(real.get("/games", params=only))
        assert f"with {row.seats} matching seat" in words and f"of which {row.wins} won" in words


def test_a_metrics_range_and_order_follow_its_values(real, real_lab):
    [metric] = real_lab.metrics("kill_latency")
    with real_lab._parts.warehouse.open() as tables:
        values = [(y / m, key) for (key, _), (y, m) in metric.values(tables).items() if m]
    highest = {key: value for value, key in sorted(values) if 20 <= value <= 400}
    ids = listed(real, metric="kill_latency", low=20, high=400, sort="metric")
    assert [highest[key] for key in ids] == sorted(highest.values(), reverse=True)
    assert 1 < len(ids) < len({key for _, key in values})


def test_a_sequence_lists_the_games_of_its_matches_and_opens_at_one(real, real_lab):
    query = "A kills B, C reports B"
    matches = real_lab.sequence(query).matches
    assert set(listed(real, sequence=query)) == {match.episode_id for match in matches} != set()
    known = {f"/games/{m.episode_id}?tick={m.tick}&seat={m.players['A']}" for m in matches}
    assert known.issuperset(links_in(real.get("/games", params={"sequence": query}), "/games/"))
    assert f"{len(matches)} cases" in text_of(real.get("/moments", params={"sequence": query}))


@pytest.mark.parametrize(
    ("sort", "key"),
    [
        ("played", lambda s: s["created_at"]),
        ("role", lambda s: s["role"]),
        ("outcome", lambda s: s["win"]),
        ("score", lambda s: s["score"]),
        ("validity", lambda s: s["invalid_reason"] or ""),
        ("batch", lambda s: s["batch_id"]),
        ("opponent", lambda s: sorted({o["policy"] for o in s["all"] if o["role"] != s["role"]})),
    ],
)
def test_each_order_is_that_of_the_seat_shown(real, seats, sort, key):
    first = {
        seat["episode_id"]: seat
        for seat in sorted(seats, key=lambda s: -s["slot"])
        if seat["policy"] == OURS
    }
    for order in ("asc", "desc"):
        ids = listed(
            real, policy=OURS, validity="valid" * (sort == "opponent"), sort=sort, order=order
        )
        values = [value for each in ids if (value := key(first[each])) is not None]
        assert values == sorted(values, reverse=order == "desc") and len(ids) > 5


@pytest.mark.slow
def test_pages_of_a_list_hold_every_game_once(tested, tested_lab):
    ids, entries = listed(tested, sort="policy"), tested_lab._parts.warehouse.entries()
    assert sorted(ids) == sorted(entries) and len(ids) > 50


@pytest.mark.slow
def test_a_batch_and_a_test_can_be_listed(tested, tested_lab):
    rows = tested_lab.sql("FROM episodes WHERE purpose = 'test 1'").to_pylist()
    batch = {row["episode_id"] for row in rows if row["batch_id"] == rows[0]["batch_id"]}
    assert set(listed(tested, batch=rows[0]["batch_id"])) == batch
    assert len(listed(tested, test=1)) == len(rows)


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/games?policy=crewborg-aal", 400, "Did you mean crewborg-aaln:v1?"),
        ("/games?metric=kill_latenc", 400, "Did you mean kill_latency?"),
        ("/games?role=cook", 400, "No game has the role 'cook'"),
        ("/games?low=3", 400, "Choose the metric"),
        ("/games?metric=kills&low=3&high=1", 400, "above its end"),
        ("/games?metric=kills&low=nan", 400, "low"),
        ("/games?metric=vote_precision&low=40", 400, "as 0.4 or as 40%"),
        ("/games?metric=vote_precision&low=40%25", 200, "games"),
        ("/games?sequence=A+dances", 400, "dances"),
        ("/games?sort=metric", 400, "To sort by a metric, give one"),
        ("/games?sort=1;SELECT", 400, "cannot be sorted"),
        ("/games?polcy=x", 400, "polcy"),
        ("/games?page=0", 400, "page"),
        ("/games?page=99", 200, "Page 99 of 1"),
        ("/games/ereq_none", 404, "no such game"),
        ("/replays/ereq_none", 404, "no such game"),
        ("/moments?metric=kills&role=crew", 400, "only as imposter"),
        ("/moments?metric=kills&habit=x", 400, "one thing"),
        ("/tests/7", 404, "no test 7"),
        ("/what-if/0123456789abcdef", 404, "no such what-if"),
        ("/?policy=nobody", 400, "No imported episode has the policy"),
        ("/nothing", 404, "no such page"),
    ],
)
def test_bad_input_gets_a_page_that_says_what_is_wrong(real, address, status, words):
    answer = real.get(address)
    assert (answer.status_code, words in text_of(answer)) == (status, True), text_of(answer)


def test_a_seat_table_gets_the_pages_that_need_no_replay_and_its_text_stays_text(lab, tmp_path):
    name = HOSTILE.replace('"', '""')
    rows = [
        f'"game/{game}?#",{slot},"{name if slot == game % 8 else "other"}",'
        f"{'imposter' if slot < 2 else 'crew'},{(slot < 2) == (game % 3 == 0):d},{slot}"
        for game in range(30)
        for slot in range(8)
    ]
    (table := tmp_path / "seats.csv").write_text(
        "\n".join(["episode_id,slot,policy,role,win,skips", *rows])
    )
    lab.import_episodes(table)
    with client_of(lab) as client:
        assert len(listed(client, metric="skips", low=7)) == 30
        overview = client.get("/")
        assert "30 of 30 episodes are valid" in text_of(overview)
        for address in {*links_in(overview), *links_in(client.get("/games"))[:9]}:
            answer = client.get(address)
            assert answer.is_success and HOSTILE not in answer.text and "<iframe" not in answer.text


def test_an_empty_lab_has_every_page(lab):
    with client_of(lab) as client:
        assert "The lab has no games yet" in text_of(client.get("/games"))
        assert "No test has been registered" in text_of(client.get("/tests"))
        for address in ("/", "/moments", "/moments?metric=kills", "/games?metric=kills"):
            assert client.get(address).is_success
