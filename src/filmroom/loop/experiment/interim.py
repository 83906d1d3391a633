"""Where a test without a verdict stands, for a reader in another process than the one running it.

Nothing of this is stored, so the test's launches are read again from the warehouse, by the same
code that decides the test.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from filmroom.loop.context import LoopContext
from filmroom.loop.design import Design
from filmroom.loop.experiment.trial import Trial
from filmroom.loop.play.batches import Played
from filmroom.loop.progress import InterimResult, Listener
from filmroom.loop.record.folder import RegisteredTest
from filmroom.warehouse.store import Warehouse
from filmroom.wire.jobs import EpisodePlan


class _NotImportedError(Exception):
    """Some of a launch's episodes are not in the warehouse yet."""


class StoredBatches:
    """A `BatchRunner` that plays nothing, and finds the episodes that were played already.

    Attributes:
        is_over: Whether the next batch is known to have ended, so that what is missing was lost.
    """

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse, self.is_over = warehouse, False
        self._given = Counter[tuple[str, str]]()  # a void episode is launched again

    def play(
        self,
        plans: Sequence[EpisodePlan],
        design: Design,
        title: str,
        key: str | None,
        listener: Listener,
    ) -> Played:
        """See `BatchRunner.play`."""
        places, tries = [(p.tags["block"], p.tags["arm"]) for p in plans], defaultdict(list)
        with self.warehouse.open() as tables:
            for block, arm, episode_id in tables.tuples(
                "SELECT block, arm, episode_id FROM episodes "
                "WHERE purpose = $1 AND list_contains($2, block) ORDER BY created_at, valid",
                [plans[0].tags["purpose"], [block for block, _ in places]],
            ):
                tries[block, arm].append(episode_id)
        found = [next(iter(tries[place][self._given[place] :]), None) for place in places]
        if None in found and not self.is_over:
            raise _NotImportedError
        self._given.update(place for place, one in zip(places, found, strict=True) if one)
        return Played([], found)


class Interim:
    """Follows one test that has been launched. Each launch is read once.

    Attributes:
        result: Of the leading candidate, after the last launch that has been imported.
        episodes: How many episodes those launches have.
    """

    def __init__(self, context: LoopContext, test: RegisteredTest) -> None:
        self.result: InterimResult | None = None
        self.episodes = 0
        self._test, self._read = test, 0
        self._batches = StoredBatches(context.warehouse)
        self._trial = Trial(replace(context, batch_runner=self._batches), test, self._note)

    def update(self, latest: Warehouse) -> None:
        """Reads the launches that have come in. `latest` is a quick view of the same warehouse."""
        launches, before = self._test.launches, self._read
        self._batches.warehouse = latest
        for launch in launches[before:]:
            self._batches.is_over = launch is not launches[-1]
            try:
                self._trial.play(self._read, launch)
            except _NotImportedError:
                break
            self._read += 1
            self.episodes += launch.episodes
        if self._read > before:
            self._trial.next_launch(0)  # with no budget, it only looks

    def _note(self, event: object) -> None:
        if isinstance(event, InterimResult):
            self.result = event
