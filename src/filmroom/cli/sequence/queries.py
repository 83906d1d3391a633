"""`sequence find`, `save` and `phrases`."""

from dataclasses import asdict
from typing import Annotated

import typer

from filmroom._util.display import table
from filmroom._util.units import counted
from filmroom.cli.common import JsonFlag, LabOption, open_lab, print_json
from filmroom.cli.sequence.common import PolicyOption, band
from filmroom.cli.text import say

app = typer.Typer()

QueryArgument = Annotated[
    str, typer.Argument(help="Steps, separated by commas. `phrases` lists them.")
]


@app.command(
    epilog='Example: filmroom sequence find "A follows B, they are alone, B dies within 144 ticks"'
)
def find(
    context: typer.Context,
    query: QueryArgument,
    policy: PolicyOption = None,
    limit: Annotated[int, typer.Option(min=0, help="How many matches to list.")] = 20,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find a sequence of events in the replays, and count it by policy and role."""
    found = open_lab(context, lab).sequence(query, policy=policy, limit=limit)
    if as_json:
        print_json(asdict(found))
        return
    roles = "".join(f"; {letter} is {role}" for letter, role in found.roles.items() if role)
    say(
        f"{', '.join(found.steps)}{roles}: {found.total:,} in {counted(found.episodes, 'episode')}."
    )
    rates = (
        (f.policy, f.role, f.seats, f.matches, band(f.per_seat, f.low, f.high))
        for f in found.frequencies
    )
    say("", *table(("Policy", "Role", "Seats", "Matches", "Per seat [95%]"), rates))
    if found.matches:
        rows = (
            (
                match.episode_id,
                ", ".join(map(str, match.ticks)),
                " ".join(f"{letter}={slot}" for letter, slot in match.players.items()),
                match.policy,
            )
            for match in found.matches
        )
        say("", *table(("Episode", "Tick of each step", "Slots", "Policy"), rows))


@app.command(epilog='Example: filmroom sequence save escapes "A kills B, A vents within 96"')
def save(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The new metric: metrics/NAME.sql.")],
    query: QueryArgument,
    per: Annotated[
        str | None,
        typer.Option(metavar="QUERY", help="Divide by this query's matches, and not by seats."),
    ] = None,
    lower: Annotated[bool, typer.Option("--lower", help="Fewer matches are better.")] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Save a query as a metric, for use in hypotheses, `compare` and `patterns`."""
    path = open_lab(context, lab).save_sequence(name, query, per=per, lower_is_better=lower)
    if as_json:
        print_json({"metric": name, "path": str(path)})
    else:
        say(path)


@app.command(epilog="Example: filmroom sequence phrases")
def phrases(context: typer.Context, lab: LabOption = None, as_json: JsonFlag = False) -> None:
    """List the phrases that a query is made of."""
    known = open_lab(context, lab).sequence_phrases()
    if as_json:
        print_json([{"phrase": phrase.words, "lasts": phrase.lasts} for phrase in known])
        return
    rows = ((p.words, "for N ticks" if p.lasts else "in ROOM" * p.has_room) for p in known)
    say(*table(("Phrase", "May add"), rows))
    say(
        "",
        "Put commas between steps. Any step but the first may end with `within N ticks`.",
        "A player is any letter, which may follow the name of a role. `they are alone` and",
        "`they are near` mean the last pair named.",
        "A match stays in one round, but may go on into the next meeting, and the round after it.",
        'WORDS are any part of a line, as in `A says "vented"`. `A says B` names B\'s colour.',
        "`not` before a later step means that it does not happen before the next step, or else",
        "before its round or meeting ends: `A sees the body of B, not A reports B`.",
    )
