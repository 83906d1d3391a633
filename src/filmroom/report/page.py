"""The HTML report, as one self-contained file."""

import base64
from collections import Counter
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from filmroom.analysis.metrics import Catalog
from filmroom.analysis.scope import Scope, select
from filmroom.analysis.survey import WinRate, survey_groups
from filmroom.analysis.win_model import Models
from filmroom.loop.confirm.summary import Confirmation
from filmroom.loop.record.folder import Record, RegisteredTest
from filmroom.report import confirmation, wording
from filmroom.report.charts import Scale
from filmroom.report.study import study_of
from filmroom.report.viewer_page import content_policy
from filmroom.warehouse.store import Tables, Warehouse

_MOST_CHARTED, _MOST_CHARTED_GROUPS = 16, 3


def report_html(
    title: str,
    record: Record,
    warehouse: Warehouse,
    catalog: Catalog,
    models: Models,
    *,
    is_hosted: bool = False,
    scope: Scope | None = None,
    hosted: tuple[Confirmation, Record] | None = None,
    policy: str | None = None,
) -> str:
    """Returns the report: the latest campaign's verdicts, the lab's results, and one policy.

    In a lab that confirms on a hosted platform, `hosted` has that half's summary and record.
    """
    hosted_tests = hosted[1].tests() if hosted else []
    campaign = next(reversed(record.campaigns()), None)
    tests = record.tests(campaign) if campaign else []
    outcomes = [outcome for test in tests if (outcome := test.outcome)]
    standing = record.standing(campaign) if campaign else []
    promoted = [o for o in outcomes if o.number in {link.test for link in standing}]
    champion = record.champion(campaign) if campaign else None
    screens = record.screening_versions() - {champion}
    selection = select(warehouse, scope)
    warehouse, surveyed = selection.warehouse, survey_groups(selection, rated=False)
    with warehouse.open() as tables:
        [played] = tables.rows(
            """
            SELECT bool_or(game_version LIKE 'builtin%') AS built_in, count(arm) AS in_evals
            FROM episodes
            """
        )
        rows = [row for row in surveyed.rows if row.policy not in screens]
        focus = _focus(tables, rows, policy or champion)
    seats = Counter[str | None]()
    for row in rows:
        seats[row.group] += row.seats if row.policy == focus else 0
    groups = sorted((g for g in selection.groups if g.name in seats), key=lambda g: -seats[g.name])
    template = _environment().get_template("page.html")
    return template.render(
        title=title,
        content_policy=content_policy(warehouse.game.viewer),
        campaign=campaign,
        confirmation=hosted and hosted[0],
        hosted_tests=hosted_tests,
        seats=[_most_seats(test) for test in record.tests()[-1:] + hosted_tests[-1:]],
        champion=champion,
        chain=record.chain(campaign) if campaign else [],
        spent=record.spent(campaign) if campaign else 0,
        promoted=promoted,
        lead=next(reversed(promoted or outcomes), None),
        tests=tests,
        failed_proposals=record.failed_proposals(campaign) if campaign else [],
        changes={d.registration.number: d.registration.changes for d in tests},
        findings=[(outcome, finding) for outcome in outcomes for finding in outcome.findings],
        survey=surveyed,
        rows=rows,
        groups=groups,
        charted={
            group.name: _most_played([row for row in rows if row.group == group.name], focus)
            for group in groups[:_MOST_CHARTED_GROUPS]
        },
        scope={key: value for key, value in (scope or {}).items() if value},
        built_in=played["built_in"],
        local=played["in_evals"] and not is_hosted,
        study=focus and study_of(selection.of(groups[0]), catalog, models, focus),
    )


def _most_seats(test: RegisteredTest) -> int:
    design = test.registration.design
    return max(design.seats_held(cell.role) for cell in design.cells)


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"w": wording, "c": confirmation, "Scale": Scale}
    environment.filters["base64"] = lambda png: base64.b64encode(png).decode()
    environment.filters["number"] = "{:,}".format
    return environment


def _focus(tables: Tables, rows: list[WinRate], champion: str | None) -> str | None:
    """The champion, or else the policy that is most likely the reader's own.

    Seats under test are the reader's, and so are traced ones, as only an owner gets a trace.
    """
    played = {row.policy for row in rows}
    by_trace = ""
    if "traces" in {row["name"] for row in tables.rows("SHOW TABLES")}:
        by_trace = (
            "count(*) FILTER ((episode_id, slot) IN (SELECT (episode_id, slot) FROM traces)) DESC,"
        )
    likely = tables.rows(
        f"""
        SELECT policy FROM seats GROUP BY policy
        ORDER BY count(*) FILTER (subject) DESC, {by_trace} count(*) DESC, policy
        """
    )
    candidates = (champion, *(row["policy"] for row in likely))
    return next((policy for policy in candidates if policy in played), None)


def _most_played(rows: list[WinRate], focus: str | None) -> list[WinRate]:
    """The rows of the most played policies and the focus, ordered by their lower bounds."""
    seats: Counter[str | None] = Counter()
    for row in rows:
        seats[row.policy] += row.seats
    kept = {focus, *dict(seats.most_common(_MOST_CHARTED))}
    return sorted((row for row in rows if row.policy in kept), key=lambda row: -(row.low or 0))
