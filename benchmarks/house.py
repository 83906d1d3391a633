"""Usage: python -m benchmarks.house [GAMES]

Measures whether the wording or the timing of the house policies' chat reveals their roles.
"""

import sys

from tests.games.crewrift.house_tells import best_tell, imposter_shares, meetings_of
from tests.games.crewrift.house_v2 import roster

if __name__ == "__main__":
    games = int(sys.argv[1]) if sys.argv[1:] else 320
    for version in (1, 2):
        turns, crew_wins = meetings_of(roster(version), range(games))
        share = sum(turn.is_imposter for turn in turns) / len(turns)
        print(f"House {version}: crew won {crew_wins} of {games}. Imposters were {share:.0%}.")
        for phrase, (imposters, said) in sorted(imposter_shares(turns).items()):
            print(f"  {imposters / said:4.0%} of {said:5}  {phrase}")
        feature, auc = best_tell(turns)
        print(f"  Of the counts and times, {feature} best tells the roles apart: AUC {auc:.2f}.")
