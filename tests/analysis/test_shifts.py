"""The behaviours that a verdict says moved."""

import pytest

from filmroom.analysis import checks
from tests.support import episode_row, results, write_episode


@pytest.mark.slow
def test_they_are_read_from_each_arms_latest_blocks(lab, tmp_path, monkeypatch):
    for number in range(40):
        for policy in ("old:v1", "new:v1"):
            filed = results(imposters=(6, 7))
            is_new = policy == "new:v1"
            filed["tasks"][0] = (number + is_new) % 2 + 4 * (is_new and number >= 20)
            row = episode_row([policy, *["rival:v1"] * 7], tags={"block": f"b-{number:02}"})
            write_episode(tmp_path / "in", row, filed)
    lab.import_episodes(tmp_path / "in")

    def tasks():
        [shift] = (s for s in lab.compare("old", "new").shifts if s.metric == "tasks")
        return shift.baseline, shift.candidate

    assert tasks() == (0.5, 2.5)
    monkeypatch.setattr(checks, "_SHIFT_BLOCKS", 20)
    assert tasks() == (0.5, 4.5)
