"""The second house's policies, and every line that they can say."""

from pathlib import Path

from filmroom.games.crewrift.house import casebook, v2
from filmroom.games.crewrift.house.v2.reading import Stance
from filmroom.games.crewrift.house.v2.wording import LINES
from filmroom.wire.jobs import PolicyBuild

STYLES = ("grinder", "sleuth", "shepherd", "prowler")
MEANINGS = dict.fromkeys(LINES, Stance.SUSPECTS) | {
    casebook.KILLED: Stance.WITNESSED,
    casebook.VENTED: Stance.WITNESSED,
    casebook.CLEAR: Stance.DEFENDS,
}


def roster(version):
    """Eight seats of the first or second house."""
    folder = Path(v2.__file__).parents[2 - version]
    return [PolicyBuild(source=(folder / f"{style}.py").read_text()) for style in STYLES * 2]


def house_lines(colours):
    """Each line about each colour, as (text, colour, reason)."""
    lines = [(line, reason) for reason, wordings in LINES.items() for line in wordings]
    return [(line.format(colour), colour, reason) for colour in colours for line, reason in lines]
