import json

import pytest
from pydantic import TypeAdapter, ValidationError

from filmroom.evidence.checkpoint import WatchState
from filmroom.wire import artifacts, batches, catalog, episodes
from filmroom.wire.base import first_problem
from filmroom.wire.requests import BatchRequest
from tests.conftest import require

SAMPLES = {
    "bulk-episodes-results.json": (episodes.BulkPage, "BulkEpisodePage"),
    "changes-snapshot.json": (episodes.ChangePage, "EpisodeChangePage"),
    "changes-update-and-removal.json": (episodes.ChangePage, "EpisodeChangePage"),
    "episode-row.json": (episodes.EpisodeRow, "V2EpisodeRequestRow"),
    "episode-summaries.json": (episodes.SummaryPage, "EpisodeRequestSummaryPage"),
    "experience-request-detail.json": (batches.BatchDetail, "ExperienceRequestDetail"),
    "experience-request-list.json": (batches.BatchPage, "ExperienceRequestPage"),
    "policy-versions.json": (catalog.PolicyVersionPage, "PolicyVersionsResponse"),
    "replay-session.json": (catalog.ViewerSession, "CoworldReplaySessionResponse"),
}


@pytest.fixture
def example(shared):
    return lambda name: (shared / "coworld" / "examples" / name).read_text()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_response_prints_exactly_as_the_official_client_prints_it(example, name):
    try:
        from coworld import api_client
    except ImportError:
        require(False, "needs the coworld package")
    ours, theirs = SAMPLES[name]
    expected = getattr(api_client, theirs).model_validate_json(example(name)).model_dump_json()
    assert ours.model_validate_json(example(name)).model_dump_json() == expected


def test_receipts_and_checkpoints_are_written_as_the_official_ones(example):
    adapter = TypeAdapter(artifacts.Receipt | artifacts.SelectorReceipt)
    for line in example("download-receipts.jsonl").splitlines():
        assert adapter.validate_json(line).model_dump_json() == line
    text = example("watch-checkpoint.json").strip()
    assert WatchState.model_validate_json(text).model_dump_json(exclude={"more_cursors"}) == text


def test_a_saved_row_reads_back_without_a_second_label(example):
    saved = episodes.EpisodeRow.model_validate_json(example("episode-row.json")).model_dump_json()
    assert episodes.EpisodeRow.model_validate_json(saved).model_dump_json() == saved


def test_seat_scores_prefer_the_seats_own_and_survive_odd_extras(example):
    row = json.loads(example("episode-row.json"))
    row |= {"participant_scores": [{"position": 1, "score": 3}, {"position": 0}, 7], "tags": []}
    parsed = episodes.EpisodeRow.model_validate(row)
    assert parsed.seat_scores == {0: 47.0, 1: 3}
    assert (parsed.tags, parsed.experience_request_id) == ({}, None)


def test_real_request_bodies_are_accepted(shared):
    paths = list((shared / "league-data" / "ranking" / "requests").glob("*.json"))
    assert paths
    for path in paths:
        assert len(BatchRequest.model_validate_json(path.read_text()).roster) == 8


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"Roster": []}, "unknown key 'Roster'; did you mean 'roster'?"),
        ({"roster": [{"player": {"policyref": "a"}}]}, "roster.0.player: unknown key 'policyref'"),
        ({"roster": [{"player": {"policy_ref": "a", "top_n": 3}}]}, "exactly one of"),
        ({"roster": [{"player": {"random": True}}], "num_episodes": 101}, "num_episodes: "),
    ],
)
def test_a_wrong_body_is_explained_in_one_line(body, message):
    with pytest.raises(ValidationError) as raised:
        BatchRequest.model_validate(body)
    assert message in first_problem(raised.value)
