"""The odds of each possible team of imposters, by Bayes' rule."""

from collections.abc import Callable, Collection
from itertools import combinations

Team = tuple[int, ...]


class Odds:
    def __init__(self, suspects: Collection[int], imposters: int) -> None:
        self._weights = dict.fromkeys(combinations(suspects, imposters), 1.0)

    def weigh(self, likelihood: Callable[[Team], float]) -> None:
        """Takes in one piece of evidence. No team is ever ruled out, as a player can be wrong."""
        weights = {team: w * max(likelihood(team), 1e-6) for team, w in self._weights.items()}
        total = sum(weights.values())
        self._weights = {team: weight / total for team, weight in weights.items()}

    def scale(self, slots: Collection[int], factor: float) -> None:
        """Evidence that is `factor` times as likely if any of these players is an imposter."""
        self.weigh(lambda team: factor if any(slot in team for slot in slots) else 1)

    def hear(self, speaker: int, accused: int, accuracy: float, lying: float) -> None:
        """Weighs an accusation.

        Crew accuse an imposter `accuracy` times as readily as a crewmate. An imposter accuses a
        crewmate `lying` times as readily as crew accuse an imposter.
        """

        def likelihood(team: Team) -> float:
            if speaker in team:
                return lying * (0.1 if accused in team else 1)
            return 1 if accused in team else 1 / accuracy

        self.weigh(likelihood)

    def chance(self, slot: int) -> float:
        total = sum(self._weights.values())
        return sum(weight for team, weight in self._weights.items() if slot in team) / (total or 1)
