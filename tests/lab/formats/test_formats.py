"""A lab of each released format opens whole, and its campaign goes on."""

import json
import tarfile
from pathlib import Path

import pytest

from filmroom.lab.folder import FORMAT_VERSION
from tests.lab.formats.make import contents


@pytest.mark.slow
@pytest.mark.parametrize("number", range(1, FORMAT_VERSION + 1))
def test_a_kept_lab_opens_whole(open_lab, tmp_path, number):
    with tarfile.open(Path(__file__).with_name(f"lab-{number}.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    lab = open_lab(tmp_path / "lab")
    kept, found = json.loads((lab.root / "contents.json").read_text()), contents(lab)
    for part in ("policies", "rows"):  # a later release may add house versions, and tables
        found[part] = {key: found[part].get(key) for key in kept[part]}
    assert found == kept
    assert {each.state for each in lab.doctor()} == {"ok"}
    assert [test.registration.rule.method for test in lab.hypotheses()] == [1]
    assert lab.edits_since_registration("hunt") == [] and lab.survey().rows
    assert lab.rollback().champion == "timid:v1"
    assert lab.run_eval("champion", episodes=1, seed=2).warnings == []
