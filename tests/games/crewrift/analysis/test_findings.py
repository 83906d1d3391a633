"""Each finding and belief metric, on a scripted game with a known answer."""

import math

import pytest

from tests.games.crewrift.analysis.script import BLUE_DIES, BLUE_VOTES, GREEN, RED_DIES, VOTING


@pytest.fixture(scope="module")
def audit(scripted_lab):
    return scripted_lab.audit()


def findings_of(audit, name, kind=None):
    return [f for f in audit.findings if f.policy == f"{name}:v1" and kind in (None, f.kind)]


def totals(lab, metric, name):
    """A metric's numerator and denominator over a policy's seats, as a hypothesis gets them."""
    seats = lab.sql("SELECT episode_id, slot FROM seats WHERE policy = $1", [f"{name}:v1"])
    with lab._parts.warehouse.open(seats["episode_id"].to_pylist()) as tables:
        values = lab._parts.catalog[metric].values(tables)
    pairs = [values[seat["episode_id"], seat["slot"]] for seat in seats.to_pylist()]
    return tuple(map(sum, zip(*pairs, strict=True)))


# Blue's second line is rejected in every copy of the game, whatever its trace says.
CHATTY = {"rejected_chat": (1, 2)}
EXPECTED = {
    **{f"seat{slot}": {} for slot in (0, 2, 3, 4, 5, 6, 7)},
    "seat1": CHATTY,
    "shifted": {"coordinate_bias": (1, 2)},
    "lost": {"coordinate_bias": (1, 1), "stalled": (1, 1)},
    "garbled": {},
    "stalled": {"stalled": (1, 1)},
    "capped": {},
    "lean": {},
    "lean-stalled": {"stalled": (1, 1)},
    "clockless": {"unjoined": (1, 1)},
    "blind": {"unjoined": (1, 1)},
    "offset": {"clock_offset": (1, 1)},
    "nearly-offset": {},
    "slow": {"clock_offset": (1, 1)} | CHATTY,
    "lossy": CHATTY,
    "turncoat": {"wrong_role": (1, 1)},
    "lonely": {"wrong_teammate": (1, 2)},
    "mourner": {"phantom_death": (1, 4), "late_death": (1, 2)},
    # Its second death is real, but comes after the replay breaks off.
    "cut-short": {"phantom_death": (1, 1)},
    "prophet": {"phantom_death": (1, 1)},
    "zealot": {"false_proof": (1, 2)},
    "doubter": {"suspects_itself": (1, 1)},
    "misled": {"wrong_top_suspect": (1, 1)} | CHATTY,
    "fickle": {"vote_against_belief": (1, 1)} | CHATTY,
    "ghost": {"vote_while_dead": (1, 1)},
    "unheard": {"lost_vote": (1, 1)},
    "clumsy": {"lost_vote": (1, 1)} | CHATTY,
    "paranoid": {"miscalibration": (36, 48)},
    "paranoid-once": {},  # twelve copies of one game are too little evidence
    "sober": {},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_each_trace_gets_exactly_the_findings_planted_in_it(audit, name):
    assert f"{name}:v1" in [row.policy for row in audit.coverage if row.traced]
    assert {f.kind: (f.count, f.checked) for f in findings_of(audit, name)} == EXPECTED[name]


def test_a_bias_is_estimated_and_an_exact_game_does_not_dilute_it(audit):
    own, others = findings_of(audit, "shifted")
    assert (own.figures["dx"], own.figures["dy"]) == (3, -7)
    assert (others.figures["dx"], others.figures["dy"]) == (-5, 0)
    assert "(+3, -7)" in own.detail
    assert own.episode_count == 1


@pytest.mark.parametrize(
    ("name", "kind", "ticks"),
    [
        ("offset", "clock_offset", -45),
        ("slow", "clock_offset", 100),
        ("stalled", "stalled", 1656 - VOTING),
        ("lean-stalled", "stalled", 1272 - VOTING),
    ],
)
def test_clock_faults_are_measured_in_ticks(audit, name, kind, ticks):
    assert findings_of(audit, name, kind)[0].figures == {"ticks": ticks}


@pytest.mark.parametrize(
    ("name", "kind", "tick", "words"),
    [
        ("mourner", "late_death", RED_DIES + 241, "1 of 2 killings"),
        ("mourner", "phantom_death", 500, "1 of 4 deaths"),
        ("fickle", "vote_against_belief", BLUE_VOTES, "1 of 1 ballots"),
        ("seat1", "rejected_chat", VOTING + 2, "1 too soon"),
        ("unheard", "lost_vote", 1150, "1 never arrived"),
        ("clumsy", "lost_vote", VOTING + 9, "1 went elsewhere"),
    ],
)
def test_a_finding_points_at_its_moment(audit, name, kind, tick, words):
    (finding,) = findings_of(audit, name, kind)
    assert [(e.episode_id, e.tick) for e in finding.examples] == [(finding.episodes[0], tick)]
    assert words in finding.detail


def test_telemetry_is_not_taken_for_what_happened(scripted_lab, audit):
    """Clocks are checked seat by seat, and actions are counted from the replay, for the living."""
    # The slow seat logs every phase on time, so only the replay shows that it acts late.
    assert totals(scripted_lab, "clock_offset", "slow") == (0, 1)
    assert findings_of(audit, "slow", "clock_offset")[0].metric == "action_lag"
    # A seat on another clock is set aside, with the death that it seems to have invented.
    (coverage,) = (row for row in audit.coverage if row.policy == "offset:v1")
    assert (coverage.traced, coverage.joined) == (1, 0)
    assert not findings_of(audit, "offset", "phantom_death")
    # Both of these logged a vote for an imposter. One was dead, and the other's never arrived.
    for name, kind in {"ghost": "vote_while_dead", "unheard": "lost_vote"}.items():
        assert findings_of(audit, name, kind)
        assert totals(scripted_lab, "vote_hits", name)[0] == 0
    assert totals(scripted_lab, "suspicion_brier", "ghost") == (0, 0)


MISLED_SQUARES = 0.8**2 + 0.4**2 + 0.6**2 + 0.8**2


@pytest.mark.parametrize(
    ("metric", "name", "expected"),
    [
        # Of the six that `misled` rates, one is dead and one is no player's colour.
        ("suspicion_brier", "misled", (MISLED_SQUARES, 4)),
        ("suspicion_brier", "doubter", (0.3**2, 1)),
        ("suspicion_brier", "lonely", (0, 0)),
        ("suspicion_brier", "garbled", (0, 0)),
        ("suspicion_log_loss", "misled", (-math.log(0.2 * 0.6 * 0.4 * 0.2), 4)),
        ("suspicion_auc", "misled", (0.5, 4)),
        ("suspicion_overconfidence", "misled", (0.8 + 0.6 + 0.6 - 1, 3)),
        ("wrong_top_suspect_rate", "misled", (1, 1)),
        ("wrong_top_suspect_rate", "fickle", (0, 1)),
        ("vote_against_belief_rate", "misled", (0, 1)),
        ("vote_against_belief_rate", "fickle", (1, 1)),
        ("wrong_role_rate", "turncoat", (1, 1)),
        ("wrong_role_rate", "seat6", (0, 1)),
        ("wrong_teammate_rate", "lonely", (1, 2)),
        ("phantom_death_rate", "mourner", (1, 4)),
        ("late_death_rate", "mourner", (1, 2)),
        ("late_death_rate", "lonely", (0, 0)),
        ("clock_offset", "offset", (45, 1)),
        ("action_lag", "slow", (100, 1)),
        ("action_lag", "lossy", (1, 1)),
        ("model_answer_rate", "oracle", (1, 4)),
        ("model_answer_rate", "seat2", (0, 0)),
    ],
)
def test_belief_metrics(scripted_lab, metric, name, expected):
    assert totals(scripted_lab, metric, name) == pytest.approx(expected)


def test_suspicion_is_scored_and_binned(audit):
    quality = {row.policy: row for row in audit.suspicion}
    misled, sober = quality["misled:v1"], quality["sober:v1"]
    assert (misled.brier, misled.auc) == pytest.approx((MISLED_SQUARES / 4, 0.125))
    assert misled.base_rate_brier == 0.25
    assert quality["doubter:v1"].auc is None
    assert [(b.start, b.ratings, b.believed, b.observed) for b in sober.bins] == [
        (0.2, 48, 0.25, 0.25)
    ]
    (finding,) = findings_of(audit, "paranoid")
    assert finding.figures == pytest.approx({"believed": 0.9, "observed": 0.25})


def test_the_mode_at_an_event_is_the_one_before_it(audit):
    def modes(name):
        rows = (row for row in audit.modes if row.policy == f"{name}:v1")
        return [(row.event, row.mode, row.count, row.example.tick) for row in rows]

    assert modes("seat6") == [("kill", "hunt", 2, RED_DIES)]
    # Blue turns to `ghost` on the very tick of its death.
    assert modes("seat1") == [
        ("killed", "standing", 1, BLUE_DIES),
        ("report", "report_body", 1, 728),
    ]


@pytest.mark.slow
def test_an_audit_keeps_to_a_policy_or_an_episode(scripted_lab, played):
    (finding,) = scripted_lab.audit(policies=["turncoat"]).findings
    assert (finding.kind, finding.examples[0].slot) == ("wrong_role", GREEN)
    one_game = scripted_lab.audit(episode=played[5:20])
    assert [(row.seats, row.joined, row.with_positions) for row in one_game.coverage] == [
        (1, 1, 1)
    ] * 8
