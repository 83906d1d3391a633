"""What later releases must keep. Add to these lists freely; never take from them."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from filmroom import Lab
from tests.surface import surface

NAMES = {
    "filmroom": "FilmroomError InputError Lab expand_replay verify_replay",
    "filmroom.contract": "Check check_game",
    "filmroom.games.crewrift": "Simulation brief",
    "filmroom.games.generic": "Event GenericGame Manifest",
    "filmroom.loop.proposers": "Attempt Hypothesis Proposal Proposer Turn",
    "filmroom.games.crewrift.policy": """
        Accuse Body CallMeeting Follow GoTo Kill Knob Line Meeting MeetingIntent PlayIntent
        Point Policy Report Rules Say Ship Sighting Vent View Vote Wait Work
    """,
}
METHODS = """
    add_policy audit check_policy close compare doctor edits_since_registration goal has_replay
    hypotheses hypothesis import_episodes init intercepts knobs lead_and_lag local_platform metrics
    diagnose moments rehearse what_if
    new_hypothesis optimize pattern_draft patterns pictures plan_eval plot policies policy
    preview promote prune recompute register replay_page report rollback room_flow run_eval
    save_sequence sequence sequence_phrases server_url sql survey test turning_points viewer
    export_policy windows debug status confirm confirmation why_not_promoted
"""


@pytest.mark.parametrize("module", NAMES)
def test_each_public_module_exports_what_is_promised_and_no_more(module):
    imported = importlib.import_module(module)
    assert set(imported.__all__) == set(NAMES[module].split())
    assert all(hasattr(imported, name) for name in imported.__all__)


def test_every_released_name_argument_flag_and_route_is_still_there():
    releases = Path(__file__).parent.glob("surface-*.txt")
    released = {line for release in releases for line in release.read_text().splitlines()}
    assert released and sorted(released - surface()) == []


def test_no_lab_method_returns_any():
    methods = [getattr(Lab, name) for name in METHODS.split()]
    functions = [getattr(method, "fget", method) for method in methods]
    assert [f.__name__ for f in functions if f.__annotations__["return"] == "Any"] == []


def test_lab_has_the_promised_members_and_each_is_documented():
    public = {name for name in dir(Lab) if not name.startswith("_")}
    assert public == set(METHODS.split())
    assert [name for name in public if not getattr(Lab, name).__doc__] == []


def test_a_view_is_still_made_from_a_list_of_numbers():
    from filmroom.games.crewrift.policy import Sighting, View

    own, others = [0, 30, 40, 1, 0, 0, 0, 0, 9, 0b10, 0, 0, 0], [0] * 7 + [50, 60, 7, 2, 3, 0, 0]
    view = View(7, own + others, (), 1, True)
    assert (view.position, view.players) == ((30, 40), [Sighting(1, (50, 60), 7, 2, 3)])


def test_help_loads_no_heavy_library():
    program = "import sys, filmroom.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {
        "duckdb",
        "httpx2",
        "matplotlib",
        "numba",
        "numpy",
        "pyarrow",
        "pydantic",
        "sqlalchemy",
    }
    assert heavy.intersection(loaded) == set()


def test_the_shell_is_told_how_to_complete_a_command():
    asking = {"_FILMROOM_COMPLETE": "complete_bash", "COMP_WORDS": "filmroom hypothesis re"}
    answer = subprocess.check_output(
        [sys.executable, "-m", "filmroom"], env=os.environ | asking | {"COMP_CWORD": "2"}, text=True
    )
    assert answer.split() == ["register"]
