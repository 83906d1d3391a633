"""Why a policy loses, in at most three reasons, and what to do about it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from shlex import join

from filmroom._util.units import amount, counted, effect, level, subject
from filmroom.analysis.contrasts import FEWEST_CLUSTERS
from filmroom.analysis.losses import Cause
from filmroom.analysis.moments import moments
from filmroom.analysis.patterns import Pattern
from filmroom.loop.diagnosing import InheritedDiagnosis
from filmroom.loop.record.diagnoses import FacultyRow
from filmroom.plugin.knobs import KnobSpec
from filmroom.report.clips import Clip, told
from filmroom.report.links import Figure
from filmroom.report.study import Belief, PolicyAnalysis, Theme

_MOST_REASONS, _MOST_DIAGNOSED, _MOST_BELIEFS = 3, 2, 3
_FAILURES_WORTH_TELLING = 0.02
_TELLING_DIAGNOSIS = 1500  # episodes
_FACULTIES = {"play": "plays between meetings", "talk": "talks in meetings", "vote": "votes"}


@dataclass(frozen=True)
class Step:
    """Something to do next, and perhaps the command that begins it."""

    advice: str
    command: str | None = None


@dataclass(frozen=True)
class Reason:
    """A claim in a plain sentence, its evidence, how sure it is, and what to do about it.

    Where the claim rests on few games, `beliefs` are what the audit found in the one of the clip.
    """

    claim: str
    evidence: str
    sureness: str
    step: Step
    figure: Figure | None = None
    clip: Clip | None = None
    beliefs: tuple[Belief, ...] = ()


def role_order(study: PolicyAnalysis, diagnosis: InheritedDiagnosis | None) -> list[str | None]:
    """Returns the policy's roles, those with most to gain first."""
    fresh = (
        [row.role for row in diagnosis.gains if not diagnosis.is_dated(row)] if diagnosis else []
    )
    return list(dict.fromkeys([*fresh, *(gap.role for gap in study.gaps)]))


def diagnosing(policy: str, diagnosis: InheritedDiagnosis | None) -> list[Step]:
    """Returns the step that would say where the points are, unless that is known."""
    command = join(["filmroom", "diagnose", policy])
    if diagnosis is None:
        return [Step("Measure which part of the policy has most to gain.", command)]
    if not diagnosis.gains and (diagnosis.since or diagnosis.found.episodes < _TELLING_DIAGNOSIS):
        advice = "Diagnose it on more games, which may show a clear gain."
        return [Step(advice, f"{command} --episodes {2 * _TELLING_DIAGNOSIS}")]
    return []


def reasons_of(
    study: PolicyAnalysis,
    diagnosis: InheritedDiagnosis | None,
    themes: Sequence[Theme],
    knobs: Mapping[str, KnobSpec],
) -> list[Reason]:
    """Returns the strongest reasons: experiments first, and then what the episodes suggest.

    Args:
        study: The policy.
        diagnosis: Its own, or an ancestor's.
        themes: Its patterns, without those that are refuted.
        knobs: Those that it declares.
    """
    rows = diagnosis.gains[:_MOST_DIAGNOSED] if diagnosis else []
    shown = [_diagnosed(study.policy, row, diagnosis, knobs) for row in rows if diagnosis]
    failing = list(_failing(study))
    seen = islice(_seen(study, diagnosis, themes), _MOST_REASONS - len(shown) - len(failing))
    return [*shown, *seen, *failing]


def _seen(
    study: PolicyAnalysis, diagnosis: InheritedDiagnosis | None, themes: Sequence[Theme]
) -> Iterator[Reason]:
    """Two for the role with most to gain, and then the same for each other role."""
    found = list[Pattern | Cause]()
    for role in role_order(study, diagnosis):
        leads = (t.pattern for t in themes if t.pattern.role == role and t.pattern.is_lever)
        causes = (cause for cause in study.causes if cause.role == role)
        found += [*filter(None, chain(*zip_longest(causes, leads)))][:2]
    rest: list[Pattern | Cause] = [
        *study.causes,
        *(theme.pattern for theme in themes if theme.pattern.is_lever),
    ]
    if study.has_few_games:  # each lost game gives one reason, before any gives a second
        firsts = {cause.cases[0].episode_id: cause for cause in reversed(study.causes)}.values()
        found = [cause for cause in study.causes if cause in firsts]
    for each in found + [each for each in rest if each not in found]:
        yield _common(study, each) if isinstance(each, Cause) else _differing(study, each)


def _as(role: str | None, claim: str) -> str:
    return f"As {role}, {claim}." if role else f"{claim[0].upper()}{claim[1:]}."


def _diagnosed(
    policy: str, row: FacultyRow, diagnosis: InheritedDiagnosis, knobs: Mapping[str, KnobSpec]
) -> Reason:
    how = _FACULTIES.get(row.faculty, f"handles {row.faculty}")
    sureness = f"Shown by experiment: {counted(row.blocks, 'game')}, each played both ways."
    own = [n for n, k in knobs.items() if k.faculty == row.faculty and k.role in (None, row.role)]
    where = f" Its knobs for that are {', '.join(own)}." if own else ""
    step = Step(f"Change how it {how} as {row.role}, where {row.reference} does better.{where}")
    if diagnosis.is_dated(row):
        sureness += (
            f" That was for {diagnosis.found.policy}, and a later change may have taken some of "
            "this gain."
        )
        step = Step("Measure what is left to gain.", join(["filmroom", "diagnose", policy]))
    claim = _as(row.role, f"it loses games by how it {how}")
    return Reason(claim, row.sentence, sureness, step)


def _differing(study: PolicyAnalysis, pattern: Pattern) -> Reason:
    ours, theirs, about = pattern.ours, pattern.theirs, pattern.about.split(". ")[0].rstrip(".")
    # "How often it is killed" says more than "murdered rate", but only such a phrase fits here.
    what, meaning = f"how{about[3:]}", ""
    if not about.startswith("How "):
        what, meaning = subject(pattern.metric, None), f"{about}: "
    side = "above" if pattern.estimate > 0 else "below"
    claim = f"it is {side} the leaders in {what}"
    whose = f"in {counted(ours.episodes, 'game')}", f"for {theirs.label} in {theirs.episodes:,}"
    if pattern.contrast == "wins":
        claim = f"its losses are {side} its wins in {what}"
        whose = f"in {counted(ours.episodes, 'lost game')}", f"in {theirs.episodes:,} won"
    evidence = (
        f"{meaning}{amount(ours.value, pattern.unit)} {whose[0]}, against "
        f"{level(theirs.value, pattern.unit)} {whose[1]}."
    )
    gap = effect(pattern.estimate, pattern.low, pattern.high, pattern.unit)
    sureness = f"The gap is clear, at {gap}. Only a test can show that it costs games."
    lever = study.catalog[pattern.metric].lever
    step = Step(
        f"Try {'raising' if pattern.direction == 'up' else 'lowering'} its "
        f"{subject(pattern.metric, pattern.role)}{f': look at {lever}' if lever else ''}.",
        join(
            ["filmroom", "moments", pattern.metric, "--policy", study.policy]
            + (["--role", pattern.role] if pattern.role else [])
        ),
    )
    figure = Figure(
        "pattern", pattern.metric, study.policy, pattern.role, None, pattern.contrast, "ours"
    )
    example = study.example(pattern)
    clip = example and example[1].by(example[0].policy, study.policy)
    return Reason(_as(pattern.role, claim), evidence, sureness, step, figure, clip)


def _common(study: PolicyAnalysis, cause: Cause) -> Reason:
    evidence = f"In {cause.in_lost:,} of {counted(cause.lost, 'lost game')}"
    evidence += f", and {cause.in_won:,} of {counted(cause.won, 'won game')}." if cause.won else "."
    sureness = (
        f"A hint only: it takes {FEWEST_CLUSTERS} lost and {FEWEST_CLUSTERS} won games to tell a "
        "habit from bad luck."
    )
    if gap := cause.gap:
        figures = effect(gap.estimate, gap.low, gap.high, "share")
        sureness = f"It is clearly more common in losses, by {figures}. Only a test can show how "
        sureness += "much of that it could avoid."
    case = cause.cases[0]
    [clip] = told(study.everything, [Clip(case.episode_id, case.slot, case.tick, case.what)])
    advice = _as(cause.role, f"look at {case.lever}, since it {cause.kind}")
    what_if = join(["filmroom", "what-if", case.episode_id, "--seat", str(case.slot)])
    return Reason(
        _as(cause.role, f"it {cause.kind}"),
        evidence,
        sureness,
        Step(advice, what_if if study.can_fork else None),
        Figure("habit", cause.kind, study.policy, cause.role, against="wins"),
        clip,
        () if gap else tuple(study.beliefs_in(case.episode_id, [case.slot])[:_MOST_BELIEFS]),
    )


def _failing(study: PolicyAnalysis) -> Iterator[Reason]:
    (failed, seats), policy = study.failures, study.policy
    if not failed or failed < _FAILURES_WORTH_TELLING * seats:
        return
    [case] = moments(study.everything, study.catalog, "failure_rate", [policy], limit=1).moments
    yield Reason(
        "It does not always finish its games.",
        f"It failed to connect, lost its connection or crashed in {failed:,} of "
        f"{counted(seats, 'seat')}.",
        "That is certain, and its win rates leave out the games that this spoilt.",
        Step(
            "Read its logs of the games in which it failed.",
            join(["filmroom", "moments", "failure_rate", "--policy", policy]),
        ),
        Figure("metric", "failure_rate", policy),
        Clip(case.episode_id, case.slot, case.tick if case.has_replay else None),
        tuple(study.beliefs_in(case.episode_id, [case.slot])[:_MOST_BELIEFS]),
    )
