"""A short summary of a lab, for `filmroom status`."""

from collections import Counter
from dataclasses import dataclass
from shlex import quote

from filmroom._util.display import Displayed, Summary
from filmroom._util.units import counted, percent
from filmroom.analysis.clusters import clusters_of
from filmroom.analysis.scope import select
from filmroom.loop.confirm.summary import Confirmation
from filmroom.loop.experiment.gate import obstacle
from filmroom.loop.record.folder import Record, RegisteredTest
from filmroom.loop.settings import Settings
from filmroom.report import confirmation, wording
from filmroom.stats.rates import clustered_rate
from filmroom.warehouse.store import Warehouse

_MOST_TESTS = 3


@dataclass(frozen=True)
class RoleRecord:
    """A policy's win rate in one role, with a 95% interval."""

    role: str | None
    seats: int
    win_rate: float
    low: float
    high: float


@dataclass(frozen=True, repr=False)
class Status(Displayed):
    """A lab's goal, results and next step.

    Attributes:
        policy: The champion or, before any campaign, the policy that has played most.
        results: That policy's win rates, in the group of episodes in which it has played most.
        spent: The episodes of the present campaign, out of its `budget`.
        tests: One line for each of the latest few tests.
        next: The command to run next.
        confirmation: In a lab that confirms on a hosted platform, that half. The rest is local.
    """

    game: str
    platform: str
    goal: str | None
    episodes: int
    valid: int
    groups: int
    champion: str | None
    policy: str | None
    results: list[RoleRecord]
    spent: int
    budget: int
    tests: list[str]
    warnings: list[str]
    next: str
    confirmation: Confirmation | None = None

    def lines(self) -> list[str]:
        where = "on this machine" if self.platform == "local" else f"at {self.platform}"
        groups = f", in {self.groups} groups" if self.groups > 1 else ""
        lines = [
            f"A {self.game} lab {where}. "
            + (f"Goal: {self.goal}" if self.goal else "It has no goal."),
            f"{counted(self.episodes, 'episode')}, {self.valid:,} valid{groups}.",
        ]
        if self.champion:
            used = f"{self.spent:,} of the campaign's {counted(self.budget, 'episode')}"
            which = "local champion" if self.confirmation else "champion"
            lines.append(f"The {which} is {self.champion}, after {used}.")
        rates = (
            f"{percent(r.win_rate)} [{percent(r.low)}, {percent(r.high)}] of "
            + wording.subject(counted(r.seats, "seat"), r.role)
            for r in self.results[:4]
        )
        if self.results:
            lines.append(f"{self.policy} wins {', and '.join(rates)}.")
        warnings = (f"Warning: {warning}" for warning in self.warnings)
        lines += self.tests
        if found := self.confirmation:
            lines += confirmation.lines(found, self.champion, found.tests[-_MOST_TESTS:])
        return [*lines, *warnings, f"Next: {self.next}"]

    def summary(self) -> Summary:
        return Summary("\n".join(self.lines()))


def status_of(
    settings: Settings, record: Record, warehouse: Warehouse, hosted: Confirmation | None = None
) -> Status:
    campaign = next(reversed(record.campaigns()), None)
    tests = record.tests(campaign) if campaign else []
    champion = record.champion(campaign) if campaign else None
    selection = select(warehouse)
    with warehouse.open() as tables:
        busiest = tables.rows(
            "SELECT policy FROM seats WHERE policy IS NOT NULL GROUP BY ALL "
            "ORDER BY count(*) FILTER (subject) DESC, count(*) DESC, policy LIMIT 1"
        )
        policy = champion or next((row["policy"] for row in busiest), None)
        seats = list(
            tables.tuples(
                "SELECT episode_id, role, win FROM seats JOIN episodes USING (episode_id) "
                "WHERE valid AND policy = $1 AND win IS NOT NULL AND subject IS NOT false",
                [policy],
            )
        )
        clusters = clusters_of(tables)
    names = selection.group_names()
    main = {name for name, _ in Counter(names[key] for key, _, _ in seats).most_common(1)}
    results = []
    for role in sorted({role for _, role, _ in seats}, key=str):
        wins = [(win, clusters[key]) for key, r, win in seats if r == role and names[key] in main]
        if wins and (rate := clustered_rate(*zip(*wins, strict=True))):
            results.append(RoleRecord(role, len(wins), rate.rate, rate.low, rate.high))
    spent = record.spent(campaign) if campaign else 0
    step = _next_step(settings, record, tests, policy if results else None, spent)
    if hosted and hosted.waiting and step in ("filmroom optimize", "filmroom report"):
        step = "filmroom confirm"
    return Status(
        game=warehouse.game.name,
        platform=settings.platform,
        goal=" ".join(settings.goal.sentence.split()) if settings.goal else None,
        episodes=len(names),
        valid=sum(group.valid for group in selection.groups),
        groups=len(selection.groups),
        champion=champion,
        policy=policy,
        results=results,
        spent=spent,
        budget=settings.budget.episodes,
        tests=[_test_line(test) for test in tests[-_MOST_TESTS:]],
        warnings=selection.warnings,
        next=step,
        confirmation=hosted,
    )


def _test_line(test: RegisteredTest) -> str:
    result = wording.headline(test.outcome.lead) if test.outcome else "no verdict yet"
    return f"Test {test.registration.name}: {result}."


def unfinished_step(record: Record, tests: list[RegisteredTest]) -> str | None:
    """Returns the command that would promote a winner, or go on with a test of the user's own."""
    for test in reversed(tests):
        name, outcome = quote(test.registration.name), test.outcome
        is_undone = any(link.test == test.registration.number for link in record.chain())
        if outcome and outcome.winner and not is_undone and not obstacle(record, test):
            return f"filmroom promote {name}"
        if not (test.registration.proposer or test.latest("successor", None)):
            if outcome is None:
                return f"filmroom hypothesis test {name}"
            if outcome.wants_more and test is tests[-1]:
                return f"filmroom hypothesis test {name} --extend {max(outcome.episodes, 40)}"
    return None


def _next_step(
    settings: Settings, record: Record, tests: list[RegisteredTest], played: str | None, spent: int
) -> str:
    if step := unfinished_step(record, tests):
        return step
    if played and not record.campaigns():
        return f"filmroom patterns {quote(played)}"
    if settings.goal is None:
        return "filmroom import PATH"
    return "filmroom report" if spent >= 0.95 * settings.budget.episodes else "filmroom optimize"
