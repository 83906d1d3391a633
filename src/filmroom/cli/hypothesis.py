"""`filmroom hypothesis`: pre-registration and its verdict."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from filmroom._util.display import table
from filmroom.cli.common import JsonFlag, KnobsOption, LabOption, open_lab, parse_knobs, print_json
from filmroom.cli.narration import narrating, resumable
from filmroom.cli.text import note, say
from filmroom.cli.verdicts import GateFlag, leave, print_finding
from filmroom.report import wording

if TYPE_CHECKING:
    from filmroom.loop.record.entries import Outcome, Registration

app = typer.Typer(no_args_is_help=True, help="Draft, register and test a hypothesis.")
Name = Annotated[str, typer.Argument(help="The hypothesis: hypotheses/NAME.toml.")]


@app.command(epilog="Example: filmroom hypothesis new vote-later --knob vote_bar=0.8")
def new(
    context: typer.Context,
    name: Name,
    from_pattern: Annotated[
        str | None,
        typer.Option(
            metavar="RANK", help="Start from one of the latest `patterns`, by rank or by metric."
        ),
    ] = None,
    pattern: Annotated[str, typer.Option(help="What you saw.")] = "",
    mechanism: Annotated[str, typer.Option(help="Why you think it happens.")] = "",
    knob: KnobsOption = None,
    candidate: Annotated[
        str | None,
        typer.Option(help="A version or a file. Default: the champion with the knobs set."),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(help="The primary metric. Default: the goal's.")
    ] = None,
    role: Annotated[str | None, typer.Option(help="Measure it in this role only.")] = None,
    effect: Annotated[
        float | None, typer.Option(help="The effect worth finding, in the metric's unit.")
    ] = None,
    null: Annotated[str, typer.Option(help="What you would see if you are wrong.")] = "",
    activation: Annotated[
        str | None, typer.Option(help="A traced event that shows the change ran.")
    ] = None,
    only_role: Annotated[
        str | None,
        typer.Option(help="The one role that the change acts in. The test then plays few others."),
    ] = None,
    trigger: Annotated[
        str | None,
        typer.Option(help="An event that both policies log before the change can act."),
    ] = None,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Draft a hypothesis file, to be completed in an editor."""
    opened = open_lab(context, lab)
    drafted = opened.pattern_draft(from_pattern) if from_pattern else {}
    given = {"metric": metric, "role": role, "effect": effect, "null": null or None}
    # A pattern's prediction is about its own metric, and says nothing of another.
    predicted = drafted.get("prediction", {})
    if metric not in (None, predicted.get("metric")):
        predicted = {}
    variant = {"policy": candidate, "knobs": parse_knobs(knob)}
    parts = {
        "pattern": pattern or drafted.get("pattern", ""),
        "mechanism": mechanism,
        "change": {"variants": [variant] if knob or candidate else [], "role": only_role},
        "prediction": predicted | {key: value for key, value in given.items() if value is not None},
        "data": {"activation": activation, "trigger": trigger},
    }
    path = opened.new_hypothesis(name, parts)
    if as_json:
        print_json({"hypothesis": path.stem, "path": str(path)})
    else:
        say(path)


def _print_rule(registration: "Registration") -> None:
    from filmroom.analysis.metrics.text import header_of

    rule, primary = registration.rule, registration.primary
    units = {n: header_of(n, text).get("unit", "") for n, text in registration.metrics.items()}
    unit = units[primary.metric]
    roles = {stratum.role for stratum in primary.strata}
    measured = wording.subject(primary.metric, roles.pop() if len(roles) == 1 else None)
    say(f"Test {registration.number}, {registration.name}, registered {registration.registered_at}")
    say(
        *(
            f"  {candidate} against {registration.baseline}: {change}"
            for candidate, change in registration.changes.items()
        )
    )
    direction = "rise" if primary.higher_is_better else "fall"
    say(
        f"  Primary: a {direction} of {wording.size(rule.delta, unit)} in {measured}, "
        f"at a significance level of {rule.alpha:.2g}; "
        f"a claim about {registration.claim.replace('goal', 'the goal')}"
    )
    if registration.trigger:
        say(f"  Trigger: only games with {registration.trigger.event} count, scaled to all games")
    for guardrail in registration.guardrails:
        margin = wording.size(guardrail.margin, units[guardrail.measure.metric])
        say(f"  Guardrail: {guardrail.name}, within {margin}")
    if (past := registration.history) and past.value is not None:
        so_far = wording.amount(past.value, unit)
        say(f"  The baseline so far: {so_far} over {past.episodes} episodes")
    expected = (
        f"; expect about {registration.expected_episodes:,}"
        if registration.expected_episodes
        else ""
    )
    say(f"  Budget: {registration.budget:,} episodes{expected}")


@app.command(epilog="Example: filmroom hypothesis register vote-later")
def register(
    context: typer.Context,
    name: Name,
    amend: Annotated[
        str | None,
        typer.Option(
            metavar="REASON", help="Record an edit. An edit to the rule restarts the test."
        ),
    ] = None,
    new_campaign: Annotated[
        bool,
        typer.Option("--new-campaign", help="Start a new campaign with the current goal."),
    ] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Freeze the rule and its metrics. Only episodes played afterwards count."""
    opened = open_lab(context, lab)
    registration = opened.register(name, amend=amend, new_campaign=new_campaign)
    if as_json:
        print_json(
            {"digest": opened.hypothesis(name).digest, **registration.model_dump(mode="json")}
        )
    else:
        _print_rule(registration)
    note(*(f"Warning: {warning}" for warning in registration.warnings))


def _outcome_json(outcome: "Outcome") -> dict[str, Any]:
    about = {"hypothesis": outcome.name, "winner": outcome.winner, "episodes": outcome.episodes}
    return (
        outcome.lead.to_json()
        | about
        | {"other_variants": [f.to_json() for f in outcome.findings[1:]]}
    )


def _print_outcome(outcome: "Outcome") -> None:
    print_finding(outcome.lead)
    say(
        *(
            f"Also {finding.candidate}: {wording.headline(finding)}"
            for finding in outcome.findings[1:]
        )
    )


@app.command(epilog="Example: filmroom hypothesis test vote-later --gate")
def test(
    context: typer.Context,
    name: Name,
    extend: Annotated[
        int,
        typer.Option(
            min=0, metavar="EPISODES", help="Raise the test's budget by this many episodes."
        ),
    ] = 0,
    gate: GateFlag = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Play episodes until the registered rule gives a verdict. Stop it at any time; it resumes."""
    opened = open_lab(context, lab)
    if edits := opened.edits_since_registration(name):
        note(f"Warning: edited since registration, and ignored: {', '.join(edits)}.")
    with resumable(), narrating() as listener:
        outcome = opened.test(name, extend=extend, listener=listener)
    if as_json:
        print_json(_outcome_json(outcome))
    else:
        _print_outcome(outcome)
        if outcome.winner and (obstacle := opened.why_not_promoted(outcome.name)):
            say("", obstacle)
        elif outcome.winner:
            say("", f"To make {outcome.winner} the champion: filmroom promote {outcome.name}")
        elif outcome.wants_more:
            say("", f"To go on: filmroom hypothesis test {outcome.name} --extend EPISODES")
    leave(outcome.lead, gate)


@app.command("list", epilog="Example: filmroom hypothesis list")
def list_(context: typer.Context, lab: LabOption = None, as_json: JsonFlag = False) -> None:
    """List every registered test and its result."""
    tests = [(test.registration, test.outcome) for test in open_lab(context, lab).hypotheses()]
    if as_json:
        untested = dict.fromkeys(("verdict", "estimate", "low", "high"))
        figures = (
            {key: getattr(o.lead.decision, key) for key in untested} if o else untested
            for _, o in tests
        )
        print_json(
            [
                {"test": r.number, "hypothesis": r.name, "changes": r.changes, **f}
                for (r, _), f in zip(tests, figures, strict=True)
            ]
        )
    else:
        rows = (
            (r.number, r.name, wording.headline(o.lead) if o else "not tested yet")
            for r, o in tests
        )
        say(*table(("Test", "Hypothesis", "Result"), rows))


@app.command(epilog="Example: filmroom hypothesis show vote-later --recompute")
def show(
    context: typer.Context,
    name: Name,
    recompute: Annotated[
        bool, typer.Option("--recompute", help="Compute the verdict again from its stored inputs.")
    ] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show a test's rule, amendments and verdict."""
    opened = open_lab(context, lab)
    test = opened.hypothesis(name)
    outcome, again = test.outcome, opened.recompute(name) if recompute else {}
    if as_json:
        print_json(
            {
                "registration": test.registration.model_dump(mode="json"),
                "amendments": [amendment.model_dump(mode="json") for amendment in test.amendments],
                "outcome": outcome and _outcome_json(outcome),
                "recomputed": {label: asdict(decision) for label, decision in again.items()}
                or None,
            }
        )
        return
    _print_rule(test.registration)
    say(*(f"  Amended {a.at}: {a.reason}" for a in test.amendments), "")
    if outcome:
        _print_outcome(outcome)
    for label, d in again.items():
        effect = wording.effect(d.estimate, d.low, d.high, outcome.lead.unit if outcome else "")
        say(f"Recomputed for {label}: {effect}, {wording.verdict(d.verdict)}")
