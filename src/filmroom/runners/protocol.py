"""The `Runner` protocol: how a platform has its episodes played."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from filmroom.wire.jobs import EpisodeJob, EpisodeOutcome


class Runner(Protocol):
    """Plays episodes and leaves their evidence in folders."""

    def run(self, jobs: Sequence[tuple[EpisodeJob, Path]]) -> Iterator[tuple[int, EpisodeOutcome]]:
        """Plays each job into its folder, and yields `(index, outcome)` once per job as it ends.

        The order is not fixed. A failed episode is an outcome, never an exception. The folder
        is made if needed, and is complete when its outcome is yielded. It holds those of these
        files that were produced:

            results.json  replay  player_status.json  error_info.json
            logs/game.log  logs/policy_agent_N.log  policy_artifact_N.zip

        A seat's fault does not replace the game's result: it shows in `player_status.json`.
        One thread at a time may run jobs.
        """
        ...
