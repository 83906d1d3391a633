"""The report: one HTML file that needs nothing else."""

import base64
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from filmroom.analysis.pictures import map_pictures
from filmroom.analysis.survey import survey
from filmroom.loop.record import Record
from filmroom.report import charts, wording
from filmroom.warehouse.store import Warehouse


def report_html(title: str, record: Record, warehouse: Warehouse) -> str:
    """The latest campaign's verdicts, then the results and health of every episode in the lab."""
    campaign = next(reversed(record.campaigns()), None)
    dockets = record.dockets(campaign) if campaign else []
    outcomes = [outcome for docket in dockets if (outcome := docket.outcome)]
    standing = record.standing(campaign) if campaign else []
    promoted = [o for o in outcomes if o.number in {link.test for link in standing}]
    lead = next(reversed(promoted or outcomes), None)
    champion = record.champion(campaign) if campaign else None
    with warehouse.open() as tables:
        surveyed = survey(tables)
        local = bool(tables.rows("FROM episodes WHERE game_version LIKE 'builtin%' LIMIT 1"))
    # A screening version is a mixture of many policies, so its win rate means little.
    screens = {study.policy for study in record.studies() if study.kind == "screen"}
    rows = [row for row in surveyed.rows if row.policy not in screens]

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda png: base64.b64encode(png).decode()
    return environment.get_template("page.html").render(
        w=wording,
        title=title,
        campaign=campaign,
        champion=champion,
        spent=record.spent(campaign) if campaign else 0,
        promoted=promoted,
        lead=lead,
        dockets=dockets,
        survey=surveyed,
        rows=rows,
        ratings={(rating.policy, rating.role): rating for rating in surveyed.ratings},
        local=local,
        verdict_chart=charts.verdict_chart(
            [(o.name, finding) for o in outcomes for finding in o.findings]
        ),
        evidence_chart=lead and charts.evidence_chart(lead.name, lead.lead),
        results_chart=charts.results_chart(rows, surveyed.field),
        maps=map_pictures(
            warehouse, champion if any(row.policy == champion for row in rows) else None
        ),
    )
