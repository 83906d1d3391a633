"""The moments behind a number, as a reel of short clips."""

from typing import Any, Literal, get_args, get_type_hints

from fastapi import APIRouter, Request, Response
from pydantic import Field

from filmroom.analysis.moments import Case, Moments, moments, noted
from filmroom.analysis.sequences import sequence_queries
from filmroom.errors import InputError
from filmroom.report.links import Figure
from filmroom.web.game_list import choices_in
from filmroom.web.pages import Fields, View, page
from filmroom.web.site import LabView

router = APIRouter()
_MOST_LISTED = 1000
_FIGURES = get_args(get_type_hints(Figure)["kind"])


class _Reel(Fields):
    """A reel's address. One of the first six fields says what it shows, and `n` where it starts."""

    metric: str | None = None
    pattern: str | None = None
    finding: str | None = None
    cell: str | None = None
    habit: str | None = None
    sequence: str | None = None
    policy: str | None = None
    role: str | None = None
    group: str | None = None
    against: str | None = None
    side: Literal["ours", "theirs"] | None = None
    best_first: bool = False
    limit: int = Field(30, ge=1, le=_MOST_LISTED)
    n: int = Field(1, ge=1, le=_MOST_LISTED)


@router.get("/moments")
def reel(request: Request, view: View) -> Response:
    asked = _Reel.read(request.query_params)
    kinds = [kind for kind in (*_FIGURES, "sequence") if getattr(asked, kind)]
    variables: dict[str, Any] = {"asked": asked, "choices": choices_in(view)}
    if not kinds:
        metrics, policy = list(view.parts.catalog.readable()), asked.policy or view.report().focus
        return page(request, "metrics", metrics=metrics, policy=policy, **variables)
    if len(kinds) > 1:
        raise InputError(f"A reel shows one thing, and this address names {' and '.join(kinds)}.")
    listed = asked.model_copy(update={"n": 1, "limit": max(asked.limit, asked.n)})
    found = view.kept(listed, lambda: _moments(view, listed, kinds[0]))
    more = min(4 * listed.limit, _MOST_LISTED, found.total)
    return page(request, "reel", found=found, more=more, **variables)


def _moments(view: LabView, asked: _Reel, kind: Any) -> Moments:
    parts, role = view.parts, view.parts.role_or_any(asked.role)
    policy = parts.newest_label(asked.policy) if asked.policy else None
    if asked.sequence:
        return _matches(view, asked.sequence, policy, asked.limit)
    if asked.metric:
        chosen = parts.catalog, asked.metric, [policy] if policy else [], role, asked.limit
        return moments(
            view.snapshot,
            *chosen,
            group=asked.group,
            best_first=asked.best_first,
            selection=view.selection,
        )
    figure = Figure(
        kind, getattr(asked, kind), policy, role, asked.group, asked.against, asked.side
    )
    report = view.report(None if policy == view.report().focus else policy)
    return report.moments(figure, asked.limit)


def _matches(view: LabView, query: str, policy: str | None, limit: int) -> Moments:
    with view.snapshot.open() as tables:
        found = sequence_queries(view.parts.game).find_matches(tables, query, policy, limit)
    cases = [
        Case(m.episode_id, next(iter(m.players.values())), m.ticks[-1], 1, policy=m.policy)
        for m in found.matches
    ]
    about = "Each match plays at its last step, from the view of its first player."
    return Moments(query, about, "", "match", found.total, [], noted(view.snapshot, cases))
