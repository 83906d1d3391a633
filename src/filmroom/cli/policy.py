"""`filmroom policy`: immutable versions."""

import json
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from filmroom._util.display import table
from filmroom._util.units import counted
from filmroom.cli.common import JsonFlag, KnobsOption, LabOption, open_lab, parse_knobs, print_json
from filmroom.cli.narration import narrating
from filmroom.cli.text import note, say

if TYPE_CHECKING:
    from filmroom.policies.version import PolicyVersion

app = typer.Typer(no_args_is_help=True, help="Make and inspect policy versions.")


def _facts(version: "PolicyVersion") -> dict[str, Any]:
    build = version.build
    return {
        "policy": version.label,
        "owner": version.owner,
        "id": str(version.id),
        "digest": build.digest,
        "knobs": build.knobs,
        "screens": len(build.explore),
    }


@app.command(epilog="Example: filmroom policy add policies/starter.py --knob vote_bar=0.8")
def add(
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(help="A .py or .toml file, a folder, or a version to start from.")
    ],
    name: Annotated[str | None, typer.Option(help="Default: that of the file or version.")] = None,
    knob: KnobsOption = None,
    owner: Annotated[
        str, typer.Option(help="The user who may read its logs and artifacts.")
    ] = "me",
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Make the next version, unless one has the same source and knobs."""
    version = open_lab(context, lab).add_policy(
        source, name=name, knobs=parse_knobs(knob), owner=owner
    )
    if as_json:
        print_json(_facts(version))
    else:
        say(version.label)


@app.command(epilog="Example: filmroom policy check my-player")
def check(
    context: typer.Context,
    policy: Annotated[
        str, typer.Argument(help="A version, a file or folder, or the name of one in policies/.")
    ] = "champion",
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Play one game twice, and say what is wrong. Exits with 2 if anything is."""
    with narrating() as listener:
        found = open_lab(context, lab).check_policy(policy, listener=listener)
    if as_json:
        print_json(asdict(found))
    elif found.ok:
        repeats = "repeats exactly" if found.repeats else "does not repeat, as it is paced"
        took = f" A game took {found.seconds:.0f} s." if found.seconds else ""
        say(f"{found.policy} plays a whole game, and {repeats}.{took}")
    else:
        say(f"{found.policy} has {counted(len(found.findings), 'problem')}.")
        say(*(f"- {problem.detail}" for problem in found.findings))
        say(f"Its logs and replays are in {found.folder}.")
    raise typer.Exit(0 if found.ok else 2)


@app.command(epilog="Example: filmroom policy export champion --out my-player")
def export(
    context: typer.Context,
    policy: Annotated[
        str, typer.Argument(help="name:vN, a name for its newest version, or champion.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a built-in policy as a league player, with its Dockerfile."""
    opened = open_lab(context, lab)
    label = opened.policy(policy).label
    folder = opened.export_policy(label, out)
    if as_json:
        print_json({"policy": label, "folder": str(folder)})
    else:
        say(f"Wrote {label} to {folder}. Its README.md says how to run it and upload it.")


@app.command("list", epilog="Example: filmroom policy list --json")
def list_(context: typer.Context, lab: LabOption = None, as_json: JsonFlag = False) -> None:
    """List every version."""
    versions = open_lab(context, lab).policies()
    if as_json:
        print_json([_facts(version) for version in versions])
    else:
        say(
            *table(
                ("Policy", "Owner", "Hash"),
                ((v.label, v.owner, v.build.digest[:12]) for v in versions),
            )
        )


@app.command(epilog="Example: filmroom policy show champion")
def show(
    context: typer.Context,
    policy: Annotated[
        str, typer.Argument(help="name:vN, a name for its newest version, or champion.")
    ],
    source: Annotated[bool, typer.Option("--source", help="Print only the source.")] = False,
    patch: Annotated[
        bool, typer.Option("--patch", help="Print only the tuned constants, as a unified diff.")
    ] = False,
    lab: LabOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show a version's knobs, its source, or its tuned constants as a patch."""
    from filmroom.errors import InputError
    from filmroom.policies.copies import stored_copy
    from filmroom.policies.files import description_of
    from filmroom.policies.patches import patch_of

    if source and patch:
        raise InputError("Give --source or --patch, not both.")
    opened = open_lab(context, lab)
    version = opened.policy(policy)
    program, folder = version.build.program, version.build.folder
    text = description_of(version.name, version.build) if program else version.build.source
    if folder:
        text = folder.snapshot[folder.entry].content
    if as_json:
        files = list(held.snapshot) if (held := program or folder) else []
        diff = patch_of(version.build) if program else None
        print_json(_facts(version) | {"source": text, "files": files, "patch": diff})
    elif patch:
        _print_patch(version)
    elif source:
        print(text, end="")
        if folder and len(folder.snapshot) > 1:
            note(f"That is {folder.entry}. All its files are in {stored_copy(version.build)}.")
    else:
        values = version.build.knobs
        specs = opened.knobs(version.label).items()
        rows = [
            (name, json.dumps(values.get(name, s.default)), s.role or "any", s.range, s.about)
            for name, s in specs
        ]
        say(f"{version.label}, owned by {version.owner}, hash {version.build.digest[:12]}")
        if screened := len(version.build.explore):
            say(f"It screens {screened:,} settings of these knobs.")
        if program:
            say(f"Runs: {shlex.join(program.command) or program.file or 'no command'}")
            say(f"Source files: {len(program.snapshot):,}")
        if folder:
            say(f"A folder of {counted(len(folder.snapshot), 'file')}, from {folder.entry}.")
        if rows:
            say("", *table(("Knob", "Value", "Role", "Allowed", "About"), rows))


def _print_patch(version: "PolicyVersion") -> None:
    from filmroom.errors import InputError
    from filmroom.policies.patches import patch_of, tuned_variables

    if version.build.program is None:
        raise InputError(
            f"{version.label} is not a process policy with sources here, so it has no patch. "
            "Without --patch, this command lists its knobs."
        )
    if diff := patch_of(version.build):
        # As bytes: a patch applies only if its lines are exactly the file's.
        sys.stdout.buffer.write(diff.encode(errors="surrogateescape"))
        sys.stdout.buffer.flush()
    else:
        note(f"{version.label} has no tuned constant, so the patch is empty.")
    if variables := tuned_variables(version.build):
        note("These tuned knobs are not in the patch. Set them in the player's environment:")
        note(*(f"  {name}={shlex.quote(value)}" for name, value in variables.items()))
