"""The report: sections that make one self-contained file, or parts of a served page.

A `Report` works out only what a section needs, and keeps it. To serve some of them:

    report = report_of(parts, policy="starter", links=my_links)    # in filmroom.lab.reporting
    for section in report.sections(OVERVIEW):                      # or any names in SECTIONS
        section.name, section.title, section.html

A section with nothing to show is left out. Its HTML has its own heading, whose id is its name, and
needs only the styles in `page.css`, which a template of `rendering.environment()` can include.
With `links`, figures and games are links, and no clip is embedded. The address that
`Links.moments` gives for a `Figure` should show `report.moments(figure)`.

A `Report` does not notice new episodes or tests, so make another when the lab has changed.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from markupsafe import Markup

from filmroom.analysis.metrics import Catalog
from filmroom.analysis.moments import Moments, moments
from filmroom.analysis.scope import Group, Scope, Selection, select
from filmroom.analysis.survey import Survey, WinRate, survey_groups
from filmroom.analysis.win_model import Models
from filmroom.errors import InputError
from filmroom.loop.confirm.summary import Confirmation
from filmroom.loop.record.entries import Campaign
from filmroom.loop.record.folder import Record, RegisteredTest
from filmroom.report.links import Figure, Links, NoLinks
from filmroom.report.rendering import environment
from filmroom.report.study import PolicyAnalysis
from filmroom.report.viewer_page import content_policy
from filmroom.warehouse.store import Warehouse

SECTIONS = {
    "summary": "Summary",
    "confirmation": "Confirmation",
    "verdicts": "Verdicts",
    "health": "Data health",
    "results": "Results",
    "patterns": "Patterns",
    "audit": "Beliefs",
    "history": "History",
    "moments": "Worst moments",
    "map": "On the map",
}
"""The title of each section, by name, in the file's order."""

OVERVIEW = ("summary", "confirmation", "verdicts")
"""The sections that say where the lab stands, and what to do next."""

_MOST_CHARTED, _MOST_CHARTED_GROUPS = 16, 3
Context = dict[str, Any]


class Section(NamedTuple):
    """A rendered section."""

    name: str
    title: str
    html: Markup


@dataclass(frozen=True)
class Report:
    """The latest campaign's verdicts, a lab's results, and an analysis of one policy.

    Attributes:
        hosted: In a lab that confirms on a hosted platform, that half's summary and record.
        policy: The label of the policy to explain. By default the champion, or else the policy
            that is most likely the reader's own.
        links: None for the static file.
    """

    title: str
    record: Record
    warehouse: Warehouse
    catalog: Catalog
    models: Models
    is_hosted: bool = False
    scope: Scope | None = None
    hosted: tuple[Confirmation, Record] | None = None
    policy: str | None = None
    links: Links | None = None

    def html(self) -> str:
        """Returns the whole page."""
        template = environment().get_template("page.html")
        policy = content_policy(self.warehouse.game.viewer)
        return template.render(title=self.title, content_policy=policy, sections=self.sections())

    def sections(self, names: Iterable[str] = SECTIONS) -> list[Section]:
        """Renders those of these sections that have something to show."""
        return [
            Section(name, SECTIONS[name], Markup(_template(name).render(context)))
            for name in names
            if (context := self.context(name)) is not None
        ]

    def context(self, name: str) -> Context | None:
        """Returns the variables of the template `NAME.html`, or None if it has nothing to show."""
        if name not in SECTIONS:
            raise KeyError(name)
        own: Context | None = getattr(self, f"_{name}")()
        shared = {"links": self.links or NoLinks(), "confirmation": self.hosted and self.hosted[0]}
        return None if own is None else shared | own

    def moments(self, figure: Figure, limit: int | None = None) -> Moments:
        """Returns the cases that make up a figure of any policy's report, the worst first.

        Raises:
            InputError: There is no such figure.
        """
        if figure.kind == "metric":
            policies = [figure.policy] if figure.policy else []
            asked = self.catalog, figure.name, policies, figure.role, limit
            return moments(self.warehouse, *asked, group=figure.group, scope=self.scope)
        is_own = figure.policy in (None, self.focus)
        study = (self if is_own else replace(self, policy=figure.policy))._study
        if study is None:
            raise InputError(f"{figure.policy or 'The lab'} has no valid game.")
        return study.moments(figure, limit)

    @cached_property
    def campaign(self) -> Campaign | None:
        return next(reversed(self.record.campaigns()), None)

    @cached_property
    def champion(self) -> str | None:
        return self.record.champion(self.campaign) if self.campaign else None

    @cached_property
    def focus(self) -> str | None:
        """The label of the policy that is explained."""
        return self.policy or _likely_own(self._selection.warehouse, self.champion, self._screens)

    @cached_property
    def _tests(self) -> list[RegisteredTest]:
        return self.record.tests(self.campaign) if self.campaign else []

    @cached_property
    def _screens(self) -> set[str]:
        return self.record.screening_versions() - {self.champion, self.policy}

    @cached_property
    def _selection(self) -> Selection:
        return select(self.warehouse, self.scope)

    @cached_property
    def _survey(self) -> Survey:
        return survey_groups(self._selection, rated=False)

    @cached_property
    def _groups(self) -> list[Group]:
        """The groups with a valid game. The one in which the focus played most is first."""
        seats = _seats_by_group(self._selection, self.focus)
        return sorted((g for g in self._selection.groups if g.valid), key=lambda g: -seats[g.name])

    @cached_property
    def _study(self) -> PolicyAnalysis | None:
        if not (self.focus and _seats_by_group(self._selection, self.focus)):
            return None
        episodes = self._selection.of(self._groups[0])
        return PolicyAnalysis(episodes, self.catalog, self.models, self.focus)

    def _summary(self) -> Context | None:
        if self.campaign is None:
            return None
        spent = self.record.spent(self.campaign)
        return {"campaign": self.campaign, "champion": self.champion, "spent": spent}

    def _confirmation(self) -> Context | None:
        if self.hosted is None:
            return None
        tests = self.hosted[1].tests()
        seats = [_most_seats(test) for test in self.record.tests()[-1:] + tests[-1:]]
        return {"hosted_tests": tests, "seats": seats, "champion": self.champion}

    def _verdicts(self) -> Context:
        outcomes = [outcome for test in self._tests if (outcome := test.outcome)]
        standing = self.record.standing(self.campaign) if self.campaign else []
        promoted = [o for o in outcomes if o.number in {link.test for link in standing}]
        with self._selection.warehouse.open() as tables:
            [played] = tables.rows(
                """
                SELECT count(*) AS episodes, bool_or(game_version LIKE 'builtin%') AS built_in,
                    count(arm) AS in_evals
                FROM episodes
                """
            )
        return {
            "shown": promoted or outcomes[-1:],
            "changes": {t.registration.number: t.registration.changes for t in self._tests},
            "episodes": played["episodes"],
            "built_in": played["built_in"],
            "local": played["in_evals"] and not self.is_hosted,
        }

    def _health(self) -> Context:
        scope = {key: value for key, value in (self.scope or {}).items() if value}
        studied = self.focus if self._study else None
        return {"survey": self._survey, "groups": self._groups, "scope": scope, "policy": studied}

    def _results(self) -> Context | None:
        if not (rows := [row for row in self._survey.rows if row.policy not in self._screens]):
            return None
        charted = {
            group.name: _most_played([row for row in rows if row.group == group.name], self.focus)
            for group in self._groups[:_MOST_CHARTED_GROUPS]
        }
        return {
            "rows": rows,
            "field": self._survey.field,
            "groups": self._groups,
            "charted": charted,
            "policy": self.focus,
        }

    def _patterns(self) -> Context | None:
        return self._study and {"study": self._study}

    def _audit(self) -> Context | None:
        return {"study": self._study} if self._study and self._study.audit else None

    def _history(self) -> Context | None:
        failed = self.record.failed_proposals(self.campaign) if self.campaign else []
        if not (self._tests or failed):
            return None
        outcomes = [outcome for test in self._tests if (outcome := test.outcome)]
        return {
            "campaign": self.campaign,
            "chain": self.record.chain(self.campaign),
            "tests": self._tests,
            "failed_proposals": failed,
            "changes": {t.registration.number: t.registration.changes for t in self._tests},
            "findings": [(outcome, each) for outcome in outcomes for each in outcome.findings],
        }

    def _moments(self) -> Context | None:
        if not ((study := self._study) and study.turning_points):
            return None
        return {"study": study, "pages": {} if self.links else study.pages}

    def _map(self) -> Context | None:
        return {"study": self._study} if self._study and self._study.maps else None


def report_html(
    title: str,
    record: Record,
    warehouse: Warehouse,
    catalog: Catalog,
    models: Models,
    **options: Any,
) -> str:
    """Returns the report as one file. The arguments are those of `Report`."""
    return Report(title, record, warehouse, catalog, models, **options).html()


def _template(name: str) -> Any:
    return environment().get_template(f"{name}.html")


def _most_seats(test: RegisteredTest) -> int:
    design = test.registration.design
    return max(design.seats_held(cell.role) for cell in design.cells)


def _seats_by_group(selection: Selection, policy: str | None) -> Counter[str]:
    with selection.warehouse.open() as tables:
        seats = tables.query(
            "SELECT episode_id FROM seats JOIN episodes USING (episode_id) "
            "WHERE valid AND win IS NOT NULL AND policy = $1",
            [policy],
        )
    return Counter(map(selection.group_names().__getitem__, seats["episode_id"].to_pylist()))


def _likely_own(warehouse: Warehouse, champion: str | None, screens: set[str]) -> str | None:
    """The champion if it has a valid game, or else the policy that is most likely the reader's.

    Seats under test are the reader's, and so are traced ones, as only an owner gets a trace.
    """
    with warehouse.open() as tables:
        is_traced = "false"
        if "traces" in {row["name"] for row in tables.rows("SHOW TABLES")}:
            is_traced = "(episode_id, slot) IN (SELECT (episode_id, slot) FROM traces)"
        likely = tables.tuples(
            f"""
            SELECT policy FROM seats JOIN episodes USING (episode_id) WHERE policy IS NOT NULL
            GROUP BY policy HAVING bool_or(valid AND win IS NOT NULL)
            ORDER BY (policy = $1) IS true DESC, count(*) FILTER (subject) DESC,
                count(*) FILTER ({is_traced}) DESC, count(*) DESC, policy
            """,
            [champion],
        )
        return next((policy for (policy,) in likely if policy not in screens), None)


def _most_played(rows: list[WinRate], focus: str | None) -> list[WinRate]:
    """The rows of the most played policies and the focus, ordered by their lower bounds."""
    seats: Counter[str | None] = Counter()
    for row in rows:
        seats[row.policy] += row.seats
    kept = {focus, *dict(seats.most_common(_MOST_CHARTED))}
    return sorted((row for row in rows if row.policy in kept), key=lambda row: -(row.low or 0))
