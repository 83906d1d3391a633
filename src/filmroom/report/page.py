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

import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from jinja2 import Template
from markupsafe import Markup

from filmroom.analysis.metrics import Catalog
from filmroom.analysis.moments import Moments, moments
from filmroom.analysis.patterns import Pattern
from filmroom.analysis.scope import Group, Scope, Selection, select
from filmroom.analysis.survey import Survey, WinRate, survey_groups
from filmroom.analysis.win_model import Models
from filmroom.errors import FilmroomError, InputError
from filmroom.loop.confirm.summary import Confirmation
from filmroom.loop.diagnosing import InheritedDiagnosis, nearest_diagnosis
from filmroom.loop.record.diagnoses import Diagnoses
from filmroom.loop.record.entries import Campaign
from filmroom.loop.record.folder import Record, RegisteredTest
from filmroom.loop.record.refuted import Refuted, failed_changes, without_refuted
from filmroom.loop.settings import Budget
from filmroom.report.campaign import (
    Stop,
    Versions,
    why_it_stopped,
)
from filmroom.report.clips import ClipPages
from filmroom.report.links import Figure, Links, NoLinks
from filmroom.report.reasons import Reason, Step, diagnosing, reasons_of, role_order
from filmroom.report.rendering import environment
from filmroom.report.status import unfinished_step
from filmroom.report.study import PolicyAnalysis, Theme
from filmroom.report.viewer_page import content_policy
from filmroom.warehouse.store import Warehouse

SECTIONS = {
    "summary": "Summary",
    "confirmation": "Confirmation",
    "reasons": "Why it loses",
    "next": "What to do next",
    "losses": "Lost games",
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

OVERVIEW = ("summary", "confirmation", "reasons", "next")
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
        plays_experiments: Whether `diagnose` and `what-if` work in this lab.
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
    diagnoses: Diagnoses | None = None
    plays_experiments: bool = False
    versions: Versions = field(default_factory=Versions)
    budget: Budget = field(default_factory=Budget)

    def html(self) -> str:
        """Returns the whole page."""
        sections, policy = self.sections(), content_policy(self.warehouse.game.viewer)
        return _template("page").render(
            title=self.title, content_policy=policy, sections=sections, missing=self.missing
        )

    @property
    def missing(self) -> list[str]:
        """Why the sections so far lack clips or maps that they should have, if they do."""
        return sorted(self._pages.problems)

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
        shared = {
            "links": self.links or NoLinks(),
            "pages": None if self.links else self._pages,
            "versions": self.versions,
            "confirmation": self.hosted and self.hosted[0],
        }
        return None if own is None else shared | own

    def moments(self, figure: Figure, limit: int | None = None) -> Moments:
        """Returns the cases that make up a figure of any policy's report, the worst first.

        Raises:
            InputError: There is no such figure.
        """
        if figure.kind == "metric":
            policies = [figure.policy] if figure.policy else []
            asked = self.catalog, figure.name, policies, figure.role, limit
            return moments(self.warehouse, *asked, group=figure.group, selection=self._selection)
        is_own = figure.policy in (None, self.focus)
        study = (self if is_own else replace(self, policy=figure.policy))._study
        if study is None:
            raise InputError("The lab has no valid game.")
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
        if self.focus is None:
            return None
        everything = self._selection.warehouse
        group = self._selection.of(self._groups[0]) if self._groups else everything
        return PolicyAnalysis(
            group, everything, self.catalog, self.models, self.focus, self.plays_experiments
        )

    @cached_property
    def _pages(self) -> ClipPages:
        return ClipPages(self.warehouse, self.models)

    @cached_property
    def _diagnosis(self) -> InheritedDiagnosis | None:
        if not (self.diagnoses and self.focus):
            return None
        return nearest_diagnosis(self.diagnoses, self._tests, self.focus)

    @cached_property
    def _stop(self) -> Stop | None:
        return why_it_stopped(self.record, self.campaign, self.budget) if self.campaign else None

    @property
    def _is_of_campaign(self) -> bool:
        """Whether the campaign's tests are about the policy that is explained."""
        return any(self.focus == arm.policy for t in self._tests for arm in t.registration.arms)

    @cached_property
    def _leads(self) -> tuple[list[Theme], list[Refuted[Pattern]]]:
        """The patterns to show, and those that the campaign has refuted."""
        if not ((study := self._study) and study.has_played):
            return [], []
        patterns, refuted = study.patterns.patterns, list[Refuted[Pattern]]()
        if self.campaign and self._is_of_campaign:
            patterns, refuted = without_refuted(self.record, self.campaign, patterns)
        once = {(each.lead.metric, each.lead.role): each for each in refuted}
        return study.themes(patterns, role_order(study, self._diagnosis)), list(once.values())

    @cached_property
    def _why(self) -> list[Reason]:
        if (study := self._study) is None:
            return []
        knobs = self.versions.knobs(study.policy) if self._diagnosis else {}
        return reasons_of(study, self._diagnosis, self._leads[0], knobs)

    def _summary(self) -> Context | None:
        if self.campaign is None:
            return None
        tests = {test.registration.number: test for test in self._tests}
        studies = self.record.studies(self.campaign)
        descent = [(link, tests[link.test]) for link in self.record.standing(self.campaign)]
        return {
            "campaign": self.campaign,
            "champion": self.champion,
            "spent": self.record.spent(self.campaign),
            "diagnosed": sum(s.episodes for s in studies if s.kind == "diagnosis"),
            "descent": descent,
            "stop": self._stop,
        }

    def _reasons(self) -> Context | None:
        if (study := self._study) is None:
            return None
        with self._selection.warehouse.open() as tables:
            [(built_in, in_evals)] = tables.tuples(
                "SELECT bool_or(game_version LIKE 'builtin%'), count(arm) FROM episodes"
            )
        return {
            "built_in": built_in,
            "local": in_evals and not self.is_hosted,
            "study": study,
            "group": self._groups[0].name if study.has_played else None,
            "has_groups": len(self._groups) > 1,
            "diagnosis": self._diagnosis,
            "can_diagnose": self._can_diagnose,
            "reasons": self._why,
        }

    @property
    def _can_diagnose(self) -> bool:
        """Whether the lab can, and has the policy's code, as it does if the policy played here."""
        has_played = self._study is not None and self._study.has_played
        return self.plays_experiments and has_played and self._groups[0].source == "local"

    def _next(self) -> Context | None:
        if (study := self._study) is None:
            return None
        steps = []
        if command := unfinished_step(self.record, self._tests):
            steps.append(Step("Finish the test that you began.", command))
        if self._can_diagnose:
            steps += diagnosing(study.policy, self._diagnosis)
        steps += [reason.step for reason in self._why]
        if study.has_few_games:
            play = shlex.join(["filmroom", "eval", "run", "--policy", study.policy])
            more = f"{play} --episodes 200" if self._can_diagnose else "filmroom import PATH"
            steps.append(Step("Get more of its games under one config, to find patterns.", more))
        if self._stop and study.policy == self.champion:
            steps.append(Step(self._stop.advice, self._stop.command))
        failed = (
            self.campaign and self._is_of_campaign and failed_changes(self.record, self.campaign)
        )
        if not (steps or failed):
            return None
        return {"steps": list(dict.fromkeys(steps)), "failed": failed or []}

    def _confirmation(self) -> Context | None:
        if self.hosted is None:
            return None
        tests = self.hosted[1].tests()
        seats = [_most_seats(test) for test in self.record.tests()[-1:] + tests[-1:]]
        return {"hosted_tests": tests, "seats": seats, "champion": self.champion}

    def _verdicts(self) -> Context | None:
        judged = [test for test in self._tests if test.outcome]
        standing = self.record.standing(self.campaign) if self.campaign else []
        promoted = [t for t in judged if t.registration.number in {link.test for link in standing}]
        if self._selection.groups and not judged:
            return None
        return {"shown": promoted or judged[-1:]}

    def _health(self) -> Context:
        scope = {key: value for key, value in (self.scope or {}).items() if value}
        studied = self.focus if self._study and self._study.has_played else None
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

    def _losses(self) -> Context | None:
        return {"study": self._study} if self._study and self._study.stories else None

    def _patterns(self) -> Context | None:
        if not (self._study and self._study.has_played):
            return None
        return {"study": self._study, "themes": self._leads[0], "refuted": self._leads[1]}

    def _audit(self) -> Context | None:
        return {"study": self._study} if self._study and self._study.audit else None

    def _history(self) -> Context | None:
        failed = self.record.failed_proposals(self.campaign) if self.campaign else []
        if self.campaign is None or not (self._tests or failed):
            return None
        outcomes = [(t.registration, outcome) for t in self._tests if (outcome := t.outcome)]
        return {
            "campaign": self.campaign,
            "chain": self.record.chain(self.campaign),
            "tests": self._tests,
            "failed_proposals": failed,
            "findings": [(test, each) for test, outcome in outcomes for each in outcome.findings],
        }

    def _moments(self) -> Context | None:
        return {"study": self._study} if self._study and self._study.turning_points else None

    def _map(self) -> Context | None:
        try:
            maps = self._study.maps if self._study else []
        except FilmroomError as error:
            self._pages.problems.add(str(error))
            return {"maps": [], "policy": self.focus, "problem": str(error)}
        return {"maps": maps, "policy": self.focus, "problem": None} if maps else None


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


def _template(name: str) -> Template:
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
