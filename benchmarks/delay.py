"""Usage: python -m benchmarks.delay [GAMES]

Measures what delay does to the votes, the tasks and the kills of built-in policies, on Croatoan.
"""

import sys
from importlib.resources import files

from filmroom.wire.jobs import PolicyBuild
from tests.games.crewrift.delay import counts
from tests.support import GAME, house_roster

if __name__ == "__main__":
    games = int(sys.argv[1]) if sys.argv[1:] else 200
    config = GAME.setup.variants("croatoan")["crewrift-prime"]
    starter = files("filmroom.games.crewrift").joinpath("starter/policies/starter.py").read_text()
    for name, builds in (("starter", [PolicyBuild(source=starter)] * 8), ("house", house_roster())):
        for delay in ("0.0", "0.2", "2.2", "0.4", "4.4", "8.8"):
            seen = counts(builds, config, f"builtin-3+delay.{delay}", range(games))
            print(
                f"{name}, delay {delay.replace('.', ' to ')}: "
                f"{seen['astray']} of {seen['votes']} votes astray. In 1,000 ticks of play, "
                f"{1000 * seen['tasks'] / seen['ticks']:.1f} tasks and "
                f"{1000 * seen['kills'] / seen['ticks']:.2f} kills. Crew won {seen['crew_wins']}."
            )
