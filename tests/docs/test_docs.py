"""The manual's examples work, and its list of tables is the real one."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from filmroom.analysis.metrics import Catalog
from filmroom.games.crewrift.analysis.grammar import PHRASES, parse
from filmroom.games.crewrift.analysis.plots import PLOTS
from filmroom.warehouse.schemas import table_schemas
from tests.plugin.support import MANIFEST
from tests.support import GAME

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def example(page, language):
    return examples(page, language)[0]


def test_the_example_policy_plays_and_the_example_metric_measures_it(lab):
    (lab.root / "policies/simple.py").write_text(example("policies.md", "python"))
    (lab.root / "metrics/corridor_kills.sql").write_text(example("metrics.md", "sql"))
    lab.add_policy("policies/simple.py", knobs={"onlookers": 1})
    assert lab.run_eval("simple", episodes=10, seed=1).warnings == []
    [reading] = lab.survey(policies=["simple"], metrics=["corridor_kills"]).metrics
    assert reading.denominator > 0


def test_the_example_hypothesis_registers(lab):
    (lab.root / "hypotheses/example.toml").write_text(example("loop.md", "toml"))
    registration = lab.register("example")
    assert (len(registration.candidates), registration.primary.higher_is_better) == (2, False)


@pytest.mark.slow
def test_the_example_plug_in_draws_its_plot(tmp_path):
    package, metadata = tmp_path / "pub_games", tmp_path / "pub_games-1.dist-info"
    game, analysis = examples("games.md", "python")
    files = {
        package / "__init__.py": game,
        package / "analysis.py": analysis,
        metadata / "METADATA": "Name: pub-games\nVersion: 1\n",
        metadata / "entry_points.txt": "[filmroom.games]\ndarts = pub_games:Darts\n",
        tmp_path / "seats.csv": "episode_id,slot,policy,score\n1,0,ann:v1,5\n1,1,bo:v1,3\n",
    }
    for path, text in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    shutil.copy(MANIFEST, package)

    def filmroom(command):
        words = [sys.executable, "-m", "filmroom", *command.split()]
        return subprocess.check_output(words, cwd=tmp_path, env=os.environ | {"PYTHONPATH": "."})

    filmroom("init lab --game darts")
    filmroom("import seats.csv --lab lab")
    drawn = json.loads(filmroom("plot scores --policy ann:v1 --lab lab --json"))
    assert drawn["caption"] == "Seats counted: 1."
    assert (tmp_path / drawn["path"]).read_bytes().startswith(b"\x89PNG")


def test_the_example_sequences_parse_and_every_phrase_and_picture_is_explained():
    queries = example("patterns.md", "text").splitlines()
    assert [len(parse(query).steps) for query in queries] == [3, 3, 3, 3]
    text = (DOCS / "analysis.md").read_text()
    assert [name for name in (*(p.words for p in PHRASES), *PLOTS) if f"`{name}`" not in text] == []


def test_every_built_in_metric_is_listed():
    text = (DOCS / "metrics.md").read_text() + (DOCS / "analysis.md").read_text()
    assert [name for name in Catalog(GAME) if f"`{name}`" not in text] == []


def test_every_table_and_column_is_documented():
    text = (DOCS / "warehouse.md").read_text()
    for table, schema in table_schemas(GAME).items():
        row = re.search(rf"^\| `{table}` \|.*", text, re.MULTILINE)
        assert row, table
        columns = set(schema.names) - {"episode_id", "slot"}
        assert [name for name in columns if f"`{name}`" not in row[0]] == [], table
