"""What the tests of league players share."""

import os
import re

import pytest

from filmroom import Lab

LAB = "player_labs/crewrift_lab"
CREWBORG, AALN = "coworld-crewrift/players/crewborg", "coworld-crewrift/players/crewborg-aaln"


def setting(name):
    return os.environ.get(name) or pytest.skip(f"${name} is not set")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def made(root, player, **options):
    """Makes a lab, and gives its policy's build, its policy's file, and what the user was told."""
    told = []
    with Lab.init(root, player=player, tell=told.append, **options) as lab:
        champion = lab.policy("champion")
    return champion.build, root / "policies" / f"{champion.name}.toml", "\n".join(told)


def switch_all_on(path):
    """Removes the `#` from every listed knob, and gives their names."""
    listed = re.compile(r"^# (?=(\S+) = )", re.M)
    names = listed.findall(text := path.read_text())
    path.write_text(listed.sub("", text))
    return names
