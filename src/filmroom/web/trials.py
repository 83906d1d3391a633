"""The lab's registered tests: their list, one test, and one of its matched pairs."""

from collections.abc import Sequence
from typing import NamedTuple

from fastapi import APIRouter, HTTPException, Request, Response

from filmroom.analysis.metrics import Metric
from filmroom.errors import InputError
from filmroom.loop.record.folder import RegisteredTest
from filmroom.policies.patches import diff_between
from filmroom.policies.version import HOUSE
from filmroom.web.games import episode_in, has_replay
from filmroom.web.pages import ThisSite, View, page
from filmroom.web.pairs import Pair, differing_pairs, parting_tick
from filmroom.web.running import is_unfinished, measured_by
from filmroom.web.site import OWNER, LabView

router = APIRouter(prefix="/tests")
_MOST_DIFF_LINES = 2000


class Change(NamedTuple):
    """How a candidate differs from the baseline.

    Attributes:
        settings: Each knob or variable that differs, with its old and its new value.
        more_lines: How many lines of the diff are left out.
        note: Why there is nothing to show, if the versions could not be compared.
    """

    candidate: str
    settings: Sequence[tuple[str, object, object]]
    diff: list[str]
    more_lines: int = 0
    note: str | None = None


@router.get("")
def tests(request: Request, view: View) -> Response:
    found = view.parts.record.tests()
    return page(request, "tests", tests=[(test, is_unfinished(test)) for test in reversed(found)])


@router.get("/{number}")
def test(request: Request, view: View, site: ThisSite, number: int) -> Response:
    found = _test(view, number)
    registration, (pairs, matched) = found.registration, _pairs(view, found)
    candidates = [arm.policy or "" for arm in registration.candidates]
    metrics, game = registration.metrics.items(), view.parts.game
    return page(
        request,
        "test",
        test=found,
        versions=view.report().versions,
        measured=measured_by(registration),
        units={name: Metric.parse(name, text, game).unit for name, text in metrics},
        running=[each for each in site.running.now(view.parts) if each.number == number],
        episodes=len(view.snapshot.entries()),
        changes=[_change(view, registration.baseline, label) for label in candidates],
        pairs=pairs,
        matched=matched,
    )


@router.get("/{number}/pairs/{episode_id}")
def pair(request: Request, view: View, number: int, episode_id: str) -> Response:
    """A pair is named by its candidate's game, so that its address holds while more come in."""
    found = _test(view, number)
    pairs, _ = _pairs(view, found)
    ids = [each.candidate_id for each in pairs]
    if episode_id not in ids:
        raise HTTPException(404, "This test has no such pair.")
    shown = pairs[place := ids.index(episode_id)]
    games = [episode_in(view, each) for each in (shown.baseline_id, shown.candidate_id)]
    can_watch = all(has_replay(view.parts.game, each) for each in games)
    return page(
        request,
        "pair",
        registration=found.registration,
        pairs=pairs,
        place=place,
        can_watch=can_watch,
        parting=parting_tick(view.snapshot, shown.baseline_id, shown.candidate_id),
    )


def _test(view: LabView, number: int) -> RegisteredTest:
    for each in view.parts.record.tests():
        if each.registration.number == number:
            return each
    raise HTTPException(404, f"There is no test {number}, or it is not yours.")


def _pairs(view: LabView, test: RegisteredTest) -> tuple[list[Pair], int]:
    return view.kept(
        ("pairs", test.digest), lambda: differing_pairs(view.snapshot, test.registration)
    )


def _change(view: LabView, baseline: str, candidate: str) -> Change:
    try:
        versions = [view.parts.policies.find(label) for label in (baseline, candidate)]
    except InputError as error:
        return Change(candidate, [], [], note=str(error))
    if view.user and any(each.owner not in (OWNER, HOUSE) for each in versions):
        return Change(candidate, [], [], note="A policy's source is shown only to its owner.")
    if not all(each.build.has_code for each in versions):
        return Change(candidate, [], [], note="The lab does not have the source of both versions.")
    old, new = (each.build.environment | each.build.knobs for each in versions)
    settings = [(n, old.get(n), new.get(n)) for n in old | new if old.get(n) != new.get(n)]
    diff = diff_between(*(each.build for each in versions))
    return Change(candidate, settings, diff[:_MOST_DIFF_LINES], len(diff[_MOST_DIFF_LINES:]))
