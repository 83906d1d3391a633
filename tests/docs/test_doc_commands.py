"""Every `filmroom` command in the README, the manual and the skills, run as written.

Counts of episodes are cut down, and names in capitals stand for something in the test's lab.
"""

import io
import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer
from pyarrow.parquet import write_table

from filmroom.cli.app import app
from filmroom.executors.pool import ProcessPool
from filmroom.lab import parts
from filmroom.server import Host, ServerSettings
from tests.docs.test_docs import DOCS, example, examples

pytestmark = pytest.mark.slow

ROOT = DOCS.parent
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md"), *ROOT.glob("src/**/SKILL.md")])
# These run for ever, or need a game or a platform of their own. Other tests run them.
ONLY_PARSED = re.compile(
    r"filmroom (serve|worker|view)|--manifest|my-lab --episodes|--lab paint|--dry-run"
    r"|doctor --hosted|--credits|filmroom --hosted|filmroom diagnose"
)
# A test of a few episodes has no verdict yet, so it cannot be promoted.
EXITS = {"hypothesis test": 13, "promote": 2}


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    return [line for block in blocks for line in block.splitlines() if line.startswith("filmroom")]


def parse(words, command=None):
    command = command or typer.main.get_command(app)
    words = words[1:] if words[:1] == ["--hosted"] and hasattr(command, "commands") else words
    if words and words[0] in getattr(command, "commands", ()):
        return parse(words[1:], command.commands[words[0]])
    return command.make_context("filmroom", list(words))


class Borrowed(ProcessPool):
    """The suite's workers, which a command must not end."""

    def __init__(self, pool):
        vars(self).update(vars(pool))

    def close(self):
        pass


@pytest.fixture(scope="module")
def workshop(local_lab, open_lab, tmp_path_factory):
    """A lab with the files that the pages name, and what stands for their placeholders."""
    lab = open_lab(shutil.copytree(local_lab.root, tmp_path_factory.mktemp("docs") / "lab"))
    episode = lab.sql("SELECT episode_id FROM trace_positions WHERE slot = 3 ORDER BY -tick")[0][0]
    evidence = lab.root / ".filmroom/evidence" / str(episode)
    shutil.copytree(evidence, lab.root / "downloads" / evidence.name)
    shutil.copy(evidence / "replay", lab.root / "game.bitreplay")
    write_table(
        lab.sql("FROM seats WHERE episode_id = ?", [evidence.name]), lab.root / "league.parquet"
    )
    for name in ("simple.py", "alice.py"):
        (lab.root / name).write_text(example("policies.md", "python"))
    (lab.root / "hypotheses/example.toml").write_text(
        example("loop.md", "toml").replace("3000", "6")
    )
    body = {"roster": [{"player": {"policy_ref": "starter:v1"}}] * 8}
    (lab.root / "request.json").write_text(json.dumps(body))
    batch = lab.local_platform.create_batch(body)
    with Host(lab.local_platform, ServerSettings(), "127.0.0.1", 0) as server:
        yield (
            lab,
            {
                r"EPISODE_ID": evidence.name,
                r"\bNAME\b": "example",
                r"xreq_\.\.\.": batch.id,
                r"ereq_\.\.\.": batch.episodes[0].id,
                r"http://127\.0\.0\.1:8000": server.url,
                r"--episodes \d+": "--episodes 2",
                r"--budget \d+": "--budget 20",
                r"--tick \d+": "--tick 400",
                r"replay-open": "replay-open --no-open-browser",
                r" > \S+": "",
            },
        )


@pytest.mark.parametrize(
    "page", [*filter(commands_in, PAGES)], ids=lambda page: f"{page.parent.name}/{page.stem}"
)
def test_the_commands_of_a_page_run(page, workshop, cli, pool, monkeypatch, no_report):
    lab, stand_ins = workshop
    monkeypatch.chdir(lab.root)
    monkeypatch.setattr(parts, "open_executor", lambda settings: Borrowed(pool))
    for line in commands_in(page):
        for placeholder, value in stand_ins.items():
            line = re.sub(placeholder, value, line)
        words = shlex.split(line, comments=True)[1:]
        if ONLY_PARSED.search(line):
            assert parse(words).command.callback
            continue
        if "token save" in line:
            monkeypatch.setattr(
                sys, "stdin", io.StringIO(lab.local_platform.tokens.create("alice"))
            )
        ran = cli(*words)
        expected = next((code for start, code in EXITS.items() if f"filmroom {start}" in line), 0)
        assert ran.code == expected, f"{line}\n{ran.out}{ran.err}"


def test_the_python_examples_run(lab, monkeypatch, capsys):
    exec(example("statistics.md", "python"), {})
    assert capsys.readouterr().out.startswith("signal")
    monkeypatch.chdir(lab.root)
    proposer, notebook = examples("optimize.md", "python")
    exec(proposer, scope := {})
    proposal = scope["Bolder"]().propose(type("Turn", (), {"tried": []}))
    lab.new_hypothesis(proposal.name, proposal.hypothesis.model_dump())
    assert len(lab.register("bolder").candidates) == 2
    exec(notebook, {})
    assert "starter:v1 crew" in capsys.readouterr().out


def leaves(command, path=()):
    if not hasattr(command, "commands"):
        yield " ".join(path), command
    for name, below in getattr(command, "commands", {}).items():
        yield from leaves(below, (*path, name))


def test_every_command_is_in_the_manual_and_its_help_has_an_example_that_parses():
    manual = (DOCS / "commands.md").read_text()
    for name, command in leaves(typer.main.get_command(app)):
        assert f"`{name.split()[0]}" in manual, name
        shown = re.search(rf"filmroom ({name}.*)", command.epilog or "")
        assert shown and parse(shlex.split(re.split(r" [|<>] ", shown[1])[0])), name


def test_every_link_in_the_manual_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert not anchor or anchor in anchors, (page.name, target, anchor)


def test_the_example_of_a_recorded_situation_runs(workshop):
    command = [sys.executable, "-B", "-c", example("experiments.md", "python")]
    printed = subprocess.check_output(command, cwd=workshop[0].root, text=True)
    assert printed.startswith(("Work(", "GoTo("))
