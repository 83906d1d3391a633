"""The manual's examples work, and its list of tables is the real one."""

import re
from pathlib import Path

from filmroom.warehouse.schemas import table_schemas
from tests.support import GAME

DOCS = Path(__file__).parents[1] / "docs"


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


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


def test_every_table_and_column_is_documented():
    text = "\n".join(page.read_text() for page in DOCS.glob("*.md"))
    for table, schema in table_schemas(GAME).items():
        assert f"`{table}`" in text
        listed = re.search(
            rf"^\| `{table}` \|.*", (DOCS / "warehouse.md").read_text(), re.MULTILINE
        )
        assert not listed or all(
            f"`{name}`" in listed[0] for name in schema.names[1:] if name != "slot"
        ), table
