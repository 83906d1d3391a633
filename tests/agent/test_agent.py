"""What a coding agent gets: tools through the real MCP client, and skills."""

import asyncio
import base64
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from mcp import Client, StdioServerParameters

from filmroom.agent import study

HYPOTHESIS = {
    "pattern": "Seen.",
    "mechanism": "Why.",
    "change": {"variants": [{"knobs": {"bluff": 0.0}}]},
    "prediction": {"null": "No."},
    "data": {"episodes": 12},
}


async def session(folder):
    arguments = ["-m", "filmroom", "mcp", "--lab", str(folder)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        unused = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert all(
            t.description and "lab" not in t.input_schema["properties"] for t in unused.values()
        )

        async def call(tool, /, refused=False, **arguments):
            unused.pop(tool, None)
            result = await client.call_tool(tool, arguments)
            text = result.content[-1].text
            assert (bool(result.is_error), len(text) < 6000) == (refused, True), text
            return (
                text if refused else result.content if len(result.content) > 1 else json.loads(text)
            )

        assert (await call("status"))["champion"] == "starter:v1"
        assert (await call("survey", policy="sleuth"))["rows"][0]["policy"] == "sleuth:v2"
        rows = await call("sql", query="SELECT tick, x, y FROM positions LIMIT 5000")
        assert (len(rows["rows"]), rows["total_rows"]) == (40, 5000)
        assert "read-only" in await call("sql", refused=True, query="DROP VIEW seats")
        assert "vote_precision" in (await call("metrics"))["crew"]
        assert (await call("patterns"))["patterns"][0]["rank"] == 1
        votes = await call("moments", metric="vote_precision", limit=3)
        assert [each["value"] for each in votes["moments"]] == [0, 0, 0] and votes["cases"] > 3
        assert (await call("turning_points"))["note"]
        assert isinstance(await call("audit", policy="starter"), list)
        assert "follows" in await call("sequence")
        assert await call("sequence", query="A follows B, B dies within 144 ticks")
        assert (await call("compare", baseline="starter", candidate="sleuth"))["blocks"] == 60
        assert (await call("plan_eval", episodes=100))["warnings"]
        assert {"label": "sleuth:v2", "owner": "house"} in await call("policies")
        picture, caption = await call("plot", name="kills", policy="starter")
        assert base64.b64decode(picture.data).startswith(b"\x89PNG") and caption.text

        assert (await call("import_episodes", sources=["nowhere"]))["skipped"]
        assert await call("add_policy", source="starter", knobs={"bluff": 0}) == {
            "policy": "starter:v2"
        }
        assert (await call("check_policy", policy="starter"))["repeats"] is True
        assert (await call("export_policy", out="player"))["folder"].endswith("lab/player")
        assert len((await call("diagnose", role="imposter", episodes=90))["rows"]) == 3
        [first, *_] = (await call("rehearse", policy="sleuth", episodes=2))["moments"]
        moment = {"episode": first["episode_id"], "seat": first["slot"], "tick": first["tick"]}
        assert (await call("what_if", **moment))["stand_ins"] is False
        assert (await call("run_eval", policies=["starter:v2"], episodes=2))["episodes"] == 2
        assert (await call("register_hypothesis", name="h", hypothesis=HYPOTHESIS))[
            "claim"
        ] == "goal"
        assert "paused" in await call("test_hypothesis", name="h", seconds=0)
        assert (await call("test_hypothesis", name="h", seconds=600))["episodes"] == 12
        assert "cannot be promoted" in await call("promote", refused=True)
        assert "no promotion" in await call("rollback", refused=True, reason="why not")
        assert "a test needs" in (await call("optimize", budget=20))["stopped"]
        assert "add a [confirm] table" in await call("confirm", refused=True)
        assert (await call("report"))["report"].endswith("report.html")
        assert not unused


@pytest.mark.slow
def test_every_tool_answers_the_real_client_briefly(local_lab, tmp_path):
    folder = shutil.copytree(local_lab.root, tmp_path / "lab")
    with ThreadPoolExecutor() as thread:  # the browser's driver may hold this thread's event loop
        thread.submit(asyncio.run, session(folder)).result()


def test_a_new_lab_has_a_skill_for_each_step_and_one_that_leads_to_them(lab):
    skills = {path.parent.name: path.read_text() for path in lab.root.glob("skills/*/SKILL.md")}
    headers = {name: yaml.safe_load(text.split("---")[1]) for name, text in skills.items()}
    assert len(skills) == 8
    assert all(
        header["name"] == name and '"' in header["description"] for name, header in headers.items()
    )
    assert "why is my policy losing" in headers["find-patterns"]["description"]
    assert all(name in skills["improve-policy"] for name in skills)
    assert "skills/improve-policy/SKILL.md" in (lab.root / "AGENTS.md").read_text()


def test_the_skills_are_where_agents_look_and_a_stored_lab_gets_its_own_there(lab, cli):
    def skills(folder):
        return {
            path.parent.name: path.read_text() for path in lab.root.glob(f"{folder}/*/SKILL.md")
        }

    assert skills(".claude/skills") == skills(".agents/skills") == skills("skills") != {}
    assert "@AGENTS.md" in (lab.root / "CLAUDE.md").read_text().splitlines()

    (lab.root / "skills").unlink()
    (lab.root / ".agents/skills").rename(lab.root / "skills")
    shutil.rmtree(lab.root / ".claude")
    (lab.root / "skills/design-eval/SKILL.md").write_text("Mine.")
    (lab.root / "CLAUDE.md").write_text("My rules.")
    assert "filmroom doctor --skills" in cli("doctor", "--lab", lab.root).out
    assert skills(".claude/skills") == {}
    ran = cli("doctor", "--skills", "--lab", lab.root)
    assert (ran.code, "Add this line to it: @AGENTS.md" in ran.out) == (0, True)
    assert skills(".claude/skills") == skills(".agents/skills") == skills("skills")
    assert skills("skills")["design-eval"] == "Mine."
    assert (lab.root / "CLAUDE.md").read_text() == "My rules."


def test_status_makes_no_version_of_an_edited_policy(lab):
    def files():
        return {path: path.read_bytes() for path in lab.root.glob("record/**/*.*")}

    before, versions = files(), lab.policies()
    assert study.status(lab)["champion"] == "starter:v1"
    with (lab.root / "policies/starter.py").open("a") as source:
        source.write("# edited\n")
    shown = study.status(lab)
    assert (shown["champion"], "vote_bar" in shown["knobs"]) == ("starter:v0", True)
    assert (files(), lab.policies()) == (before, versions)
