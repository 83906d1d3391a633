"""The pictures: what each draws from the scripted game, and how `plot` takes bad input."""

import io
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.image import imread
from matplotlib.text import Text

from filmroom.analysis.pictures import map_pictures, png_of
from filmroom.games.crewrift.analysis.plots import canvas
from tests.games.crewrift.analysis.script import BLUE, BLUE_DIES, PURPLE, RED_DIES, VOTING

pytestmark = pytest.mark.slow


@pytest.fixture
def draw(monkeypatch):
    """Draws a picture, and gives back its figure to look into."""
    figures = []
    monkeypatch.setattr(canvas, "png_of", lambda figure: figures.append(figure) or png_of(figure))

    def drawn(lab, name, **subject):
        picture = lab.plot(name, **subject)
        assert imread(io.BytesIO(picture.png)).shape[1] > 700
        return figures.pop()

    return drawn


def words(artist):
    return [text.get_text() for text in artist.findobj(Text)]


def titles(figure):
    return [title for axes in figure.axes if (title := axes.get_title("left"))]


def test_a_kill_shows_its_true_witnesses_and_no_labels_collide(draw, scripted_lab, played):
    figure = draw(scripted_lab, "kills", episode=played, tick=RED_DIES + 5, policy="seat6")
    (witnesses,) = scripted_lab.sql(
        "SELECT witnesses FROM kill_scenes WHERE episode_id = $1 AND tick = $2", [played, RED_DIES]
    )["witnesses"].to_pylist()
    (axes,) = figure.axes
    assert witnesses > 0
    assert titles(figure) == [f"Tick {RED_DIES}: purple kills red\nBridge, seen by {witnesses}"]
    assert sum(line.get_linestyle() == "--" for line in axes.lines) == witnesses
    assert "purple* (imposter)" in words(axes)
    # An annotation's own extent would take in its leader line.
    boxes = [Text.get_window_extent(text) for text in axes.texts]
    assert len(boxes) >= 8
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_kills_and_deaths_are_counted_by_event(draw, scripted_lab):
    assert " of 2 kills had" in draw(scripted_lab, "kills", policy="seat6").get_suptitle()
    assert titles(draw(scripted_lab, "heatmap", policy="seat0")) == ["As crew: 1 death"]


def test_the_picture_and_the_metric_agree_on_who_was_seen(draw, real_lab):
    ((seen, kills),) = real_lab.sql(
        """
        SELECT [count_if(witnesses > 0)::INTEGER, count(*)] FROM kill_scenes
        JOIN episodes USING (episode_id) WHERE valid AND replay_status = 'verified'
        """
    )[0].to_pylist()
    assert f" {seen} of {kills} kills had a witness" in draw(real_lab, "kills").get_suptitle()


def test_ballots_are_coloured_by_the_truth(draw, scripted_lab, played):
    (axes,) = draw(scripted_lab, "votes", episode=played).axes
    boxes = {int(text.get_position()[1]): text.get_text() for text in axes.texts}
    guilty = dict.fromkeys((2, 4, 5, 6), "cyan (imposter)")
    assert boxes == guilty | {1: "green", 3: "no vote", 7: "skipped"}
    assert "Tick 728\nreport by blue\ncyan ejected" in words(axes)
    as_crew = draw(scripted_lab, "votes", policy="seat1", role="crew").axes[0]
    assert [bar.get_width() for bar in as_crew.patches[:4]] == [0, 1, 0, 0]


def test_paths_end_at_meetings_and_at_death(draw, scripted_lab, played):
    figure = draw(scripted_lab, "paths", episode=played, slot=BLUE)
    assert titles(figure) == [
        "Round 1: ticks 312 to 727",
        f"Round 2: ticks 1272 to {BLUE_DIES - 1}",
    ]
    lead_up = draw(scripted_lab, "paths", episode=played, tick=BLUE_DIES)
    assert f"from tick 1272 to {BLUE_DIES}" in lead_up.get_suptitle()
    assert f"blue, killed at {BLUE_DIES}" in words(lead_up)
    lines = lead_up.axes[0].findobj(LineCollection)
    ticks = np.concatenate([line.get_array() for line in lines if line.get_array() is not None])
    assert (ticks.min(), ticks.max()) == (1273, BLUE_DIES)


def test_modes_lie_beside_true_events(draw, scripted_lab):
    (axes,) = draw(scripted_lab, "modes", policy="seat6").axes
    lanes = [label.get_text() for label in axes.get_yticklabels()]
    assert lanes == ["TRUE: it kills", "hunt", "lie_low"]
    assert axes.collections[0].get_offsets()[:, 0].tolist() == [RED_DIES, BLUE_DIES]
    (axes,) = draw(scripted_lab, "modes", policy="stalled").axes
    hatched = [patch for patch in axes.patches if patch.get_hatch()]
    assert [p.get_path().get_extents(p.get_patch_transform()).x0 for p in hatched] == [VOTING]


def test_beliefs_show_the_bias_and_calibration_the_overconfidence(draw, scripted_lab):
    biased = scripted_lab.audit(policies=["shifted"]).findings[0].episodes[0]
    errors = titles(draw(scripted_lab, "beliefs", episode=biased))[0]
    assert "itself: (+3, -7) in 100%" in errors
    assert "others: (-5, +0) in 100%" in errors
    (axes,) = draw(scripted_lab, "calibration", policy="paranoid").axes
    assert axes.collections[1].get_offsets()[0].tolist() == pytest.approx([0.9, 0.25])


def test_windows_and_flow_draw_what_the_analysis_found(draw, real_lab):
    killers = real_lab.windows(policy="notsus").curves[0]
    figure = draw(real_lab, "windows", policy="notsus")
    assert figure.axes[0].lines[0].get_ydata() == pytest.approx([p.mean for p in killers.points])
    opening = real_lab.room_flow(policy="notsus").periods[0]
    busiest, title = opening.passages[0], titles(draw(real_lab, "flow", policy="notsus"))[0]
    assert f"{busiest.walks / opening.walks:.0%} {busiest.origin} to {busiest.destination}" in title


def test_the_reports_maps_are_those_played_on(scripted_lab):
    assert [p.name for p in map_pictures(scripted_lab._parts.warehouse, "seat6:v1")] == [
        "map-lantern"
    ]
    assert map_pictures(scripted_lab._parts.warehouse, "blind:v1") == []


def test_a_strangers_name_stays_text_and_out_of_the_path(cli, scripted_lab):
    names = scripted_lab.sql("SELECT policy FROM seats WHERE policy LIKE '$%'")
    name = names["policy"][0].as_py()
    ran = cli("plot", "modes", "--policy", name, "--lab", scripted_lab.root, "--json")
    path = Path(ran.json["path"])
    assert path.parent == scripted_lab.root / "reports"
    assert path.read_bytes() == scripted_lab.plot("modes", policy=name).png


def test_a_garbled_trace_can_still_be_drawn(draw, scripted_lab):
    assert "(+0, +0)" in titles(draw(scripted_lab, "beliefs", policy="garbled"))[0]
    assert "standing" in words(draw(scripted_lab, "modes", policy="garbled"))


def test_without_a_name_it_lists_the_pictures(cli, lab):
    listed = cli("plot", "--lab", lab.root, "--json").json
    assert len(listed) == 9
    for entry in listed:
        ran = cli("plot", entry["picture"], "--lab", lab.root)
        assert (ran.code, ran.err.startswith("Error: Nothing to draw")) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["kils"], "Did you mean kills?"),
        (["paths", "--tick", 500], "--episode"),
        (["paths", "--episode", "PLAYED", "--tick", 99999], "runs from tick 0 to"),
        (["paths", "--episode", "PLAYED", "--tick", 5], "Play has not begun"),
        (["paths", "--episode", "PLAYED", "--slot", PURPLE, "--role", "crew"], "Nothing to draw"),
        (["beliefs", "--policy", "lean"], "--trace 1"),
        (["beliefs", "--episode", "PLAYED", "--tick", 1000], "near tick 1000"),
        (["heatmap", "--map", "croatoan"], "on croatoan"),
        (["heatmap", "--episode", "PLAYED", "--tick", 500], "does not take --tick"),
        (["windows", "--event", "kil"], "Did you mean kill?"),
        (["votes", "--output", "votes.pdf"], ".png"),
    ],
)
def test_bad_input_names_the_remedy(cli, scripted_lab, played, arguments, remedy):
    arguments = [played if word == "PLAYED" else word for word in arguments]
    ran = cli("plot", *arguments, "--lab", scripted_lab.root)
    assert (ran.code, ran.out) == (2, "")
    assert remedy in ran.err
