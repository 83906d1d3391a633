"""`Lab`: opens a lab folder and wires the parts together.

A command uses few of the parts, and some take a second to import, so each is imported when used.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from filmroom import scaffold
from filmroom.discovery import SETTINGS_FILE, find_lab
from filmroom.errors import FilmroomError, InputError
from filmroom.executors.pool import ProcessPool
from filmroom.files import write_atomically
from filmroom.games.registry import load_game
from filmroom.loop.progress import Listener, Working, ignore
from filmroom.loop.settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa

    from filmroom.analysis.findings import Finding
    from filmroom.analysis.metrics import Catalog, Metric
    from filmroom.analysis.survey import Survey
    from filmroom.games.protocol import KnobSpec
    from filmroom.loop.bench import Bench
    from filmroom.loop.entries import Outcome, Promotion, Registration
    from filmroom.loop.evaluation import EvalRun
    from filmroom.loop.optimize import Optimization
    from filmroom.loop.planning import Plan
    from filmroom.loop.policies import Policies
    from filmroom.loop.record import Docket, Record
    from filmroom.platform.local import LocalPlatform, PolicyVersion
    from filmroom.platform.protocol import Platform
    from filmroom.stats.verdicts import Decision
    from filmroom.warehouse.importer import Importer, ImportReport
    from filmroom.warehouse.store import Warehouse
    from filmroom.wire.jobs import KnobValue


class Lab:
    """A lab folder. What the command line does, this does from Python.

    Use it in a `with` block, or call `close`, to end its worker processes. Methods raise
    `FilmroomError`. Those that take a while tell their `listener` how they are getting on.

    Args:
        folder: The lab. By default `$FILMROOM_LAB`, else the nearest folder upward that is one.
    """

    def __init__(self, folder: Path | str | None = None) -> None:
        root = find_lab(folder)
        if root is None or not (root / SETTINGS_FILE).is_file():
            place = f"in {root}" if root else "here or above"
            raise FilmroomError(
                f"There is no lab {place}. Make one with `filmroom init DIR`, or name one with --lab."
            )
        self.root = root
        self._settings = Settings.read(root / SETTINGS_FILE)
        self._game = load_game(self._settings.game)
        self._state = scaffold.state_folder(root)
        self._pool = ProcessPool(self._settings.workers)
        self._cleanup = ExitStack()

    @classmethod
    def init(cls, folder: Path | str = ".", *, game: str = "crewrift") -> Self:
        """Makes a working starter lab, and opens it."""
        scaffold.write_starter(Path(folder).expanduser(), load_game(game).starter_folder())
        lab = cls(folder)
        lab.add_policy(
            lab.root / "policies" / f"{lab._settings.goal and lab._settings.goal.policy}.py"
        )
        return lab

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the worker processes, and closes the store."""
        self._pool.close()
        self._cleanup.close()

    @property
    def server_url(self) -> str | None:
        """The lab's platform, unless that is the local one."""
        return None if self._settings.platform == "local" else self._settings.platform

    @property
    def local_platform(self) -> LocalPlatform:
        """The platform on this machine, with the lab's and the house's policies registered."""
        return self._policies.platform

    # Evidence

    def import_episodes(
        self,
        *sources: Path | str,
        roster: Path | str | None = None,
        server: str | None = None,
        policy: str | None = None,
        round_id: str | None = None,
        timeout_seconds: float = 3600,
        listener: Listener = ignore,
    ) -> ImportReport:
        """Brings episodes into the warehouse. What is already there is not added again.

        Args:
            *sources: Evidence folders, bundles, replays, seat tables, and `xreq_` or `ereq_` ids.
            roster: A file that says who sat where, for evidence that does not.
            server: The platform to ask, in place of the lab's. It also supplies missing seatings.
            policy: Adds the episodes in which this own policy, or version id, sat.
            round_id: Adds the episodes of this round.
            timeout_seconds: How long to wait for a batch to finish.
            listener: Hears the progress.
        """
        from filmroom.loop.intake import Intake, split_sources

        address = server or self.server_url
        intake = Intake(
            self._importer, lambda: self._platform(address), self._state / "downloads", listener
        )
        paths, ids = split_sources(sources)
        ids += intake.league_ids(policy, round_id) if policy or round_id else []
        report = intake.from_disk(
            paths, Path(roster) if roster else None, ask_seating=server is not None
        )
        report.add(intake.from_platform(ids, timeout_seconds))
        return report

    def sql(self, query: str, parameters: Sequence[Any] | None = None) -> pa.Table:
        """Runs one read-only statement over the warehouse."""
        with self._warehouse.open() as tables:
            return tables.query(query, parameters)

    def metrics(self) -> list[Metric]:
        """The definition of every metric, built in or in `metrics/`."""
        return list(self._catalog.values())

    def survey(self, *, policies: Sequence[str] = (), metrics: Sequence[str] = ()) -> Survey:
        """Results per policy, role and seat. `metrics` adds readings; `all` is every metric."""
        from filmroom.analysis.appearances import versions_of
        from filmroom.analysis.survey import survey

        chosen = [self._catalog[name] for name in (self._catalog if "all" in metrics else metrics)]
        with self._warehouse.open() as tables:
            return survey(
                tables, chosen, [label for name in policies for label in versions_of(tables, name)]
            )

    def compare(
        self,
        baseline: str,
        candidate: str,
        *,
        metric: str = "win_rate",
        role: str | None = None,
        effect: float | None = None,
    ) -> Finding:
        """An exploratory comparison over the imported episodes. It never promotes."""
        from filmroom.analysis.compare import compare

        names = (
            self.policy(name).label if name == "champion" else name
            for name in (baseline, candidate)
        )
        with self._warehouse.open() as tables:
            return compare(
                tables,
                self._catalog,
                next(names),
                next(names),
                metric,
                role and self._game.role_named(role),
                effect,
            )

    def report(self) -> Path:
        """Writes the HTML report and FINDINGS.md, and returns the report's path."""
        from filmroom.report.page import report_html

        path = self.root / "reports" / "report.html"
        write_atomically(path, report_html(self.root.name, self._record, self._warehouse))
        self._write_findings()
        return path

    # Policies and evals

    def add_policy(
        self,
        source: Path | str,
        *,
        name: str | None = None,
        knobs: Mapping[str, KnobValue] | None = None,
        owner: str = "me",
    ) -> PolicyVersion:
        """Makes a version from a file, or from another version with some knobs set."""
        if str(source).endswith(".py") or Path(source).is_file():
            return self._policies.add_file(self._bench.locate(str(source)), name, knobs, owner)
        return self._policies.with_knobs(self.policy(str(source)), knobs or {}, name, owner)

    def policies(self) -> list[PolicyVersion]:
        """Every version, the house's included."""
        return self._policies.all()

    def policy(self, ref: str) -> PolicyVersion:
        """`name:vN`, the newest version of `name`, or `champion`."""
        return self._bench.policy(ref)

    def knobs(self, ref: str) -> dict[str, KnobSpec]:
        """What a version's source declares."""
        return self._policies.specs(self.policy(ref))

    def plan_eval(
        self,
        *,
        policy: str = "champion",
        episodes: int | None = None,
        metric: str | None = None,
        effect: float | None = None,
    ) -> Plan:
        """What a test of `episodes` an arm can resolve, from the lab's history where it has one."""
        from filmroom.loop.planning import plan_eval

        bench, goal = self._bench, self._bench.goal()
        episodes = episodes or self._settings.budget.test // 2
        measured = self._catalog[metric or goal.objective]
        return plan_eval(
            bench, goal, bench.design(), self.policy(policy).label, episodes, measured, effect
        )

    def run_eval(
        self,
        *policies: str,
        episodes: int,
        seed: int | None = None,
        trace: float | None = None,
        listener: Listener = ignore,
    ) -> EvalRun:
        """Plays `episodes` matched episodes for each policy, and imports them."""
        from filmroom.loop.evaluation import run_eval

        self._require_local()
        return run_eval(self._bench, policies or ["champion"], episodes, seed, trace, listener)

    # Hypotheses and the gate

    def new_hypothesis(self, name: str, parts: Mapping[str, Any] | None = None) -> Path:
        """Drafts `hypotheses/NAME.toml`, with any of its keys filled in from `parts`."""
        from filmroom.loop.hypothesis import Hypothesis

        if (path := self._hypothesis_path(name)).exists():
            raise InputError(f"{path} already exists.")
        write_atomically(path, Hypothesis.checked(parts or {}, name).to_toml())
        return path

    def register(
        self, name: str, *, amend: str | None = None, new_campaign: bool = False
    ) -> Registration:
        """Freezes a drafted hypothesis. Changing a registered one takes a reason to `amend`."""
        from filmroom.loop.hypothesis import Hypothesis
        from filmroom.loop.registration import register

        path = self._hypothesis_path(name)
        hypothesis = Hypothesis.read(path)
        hypothesis.require_all_parts(path)
        with self._changing_record():
            campaign = self._bench.campaign(new=new_campaign)
            return register(self._bench, campaign, path.stem, hypothesis, amend=amend).registration

    def test(self, name: str, *, extend: int = 0, listener: Listener = ignore) -> Outcome:
        """Launches blocks until the registered rule decides. Stopped, it resumes where it was."""
        from filmroom.loop import trial

        self._require_local()
        with self._changing_record():
            docket = self.hypothesis(name)
            if extend:
                trial.extend(docket, extend)
            return trial.run_test(self._bench, docket, listener)

    def hypotheses(self) -> list[Docket]:
        """Every registered test, the oldest first."""
        return self._record.dockets()

    def hypothesis(self, name: str) -> Docket:
        """The newest test of that name: its `registration`, `amendments` and `outcome`."""
        return self._record.docket(self._hypothesis_path(name).stem)

    def edits_since_registration(self, name: str) -> list[str]:
        """What differs on disk from the registration, which is what a test goes by."""
        from filmroom.loop.registration import edits_on_disk

        return edits_on_disk(self._bench, self.hypothesis(name), self._hypothesis_path(name))

    def recompute(self, name: str) -> dict[str, Decision]:
        """Each candidate's decision, computed again from the verdict's stored inputs alone."""
        from filmroom.loop.trial import recompute

        return recompute(self.hypothesis(name))

    def promote(self, name: str | None = None) -> Promotion:
        """Makes the winner of that hypothesis, or of the latest, the champion."""
        from filmroom.loop import gate

        with self._changing_record():
            return gate.promote(self._record, gate.test_named(self._record, name))

    def rollback(self, reason: str = "no reason given") -> Promotion:
        """Undoes the latest promotion."""
        from filmroom.loop import gate

        with self._changing_record():
            return gate.rollback(self._record, reason)

    def optimize(
        self,
        *,
        iterations: int | None = None,
        budget: int | None = None,
        seed: int | None = None,
        new_campaign: bool = False,
        listener: Listener = ignore,
    ) -> Optimization:
        """Runs the whole loop, or resumes it. The limits and the result cover the whole campaign."""
        from filmroom.loop.optimize import optimize

        self._require_local()
        with self._changing_record():
            campaign = self._bench.campaign(new=new_campaign, seed=seed)
            result = optimize(self._bench, campaign, iterations, budget, seed, listener)
        listener(Working("Writing the report", 0, 1))
        return replace(result, report=str(self.report()))

    # The parts

    def _platform(self, address: str | None) -> Platform:
        from filmroom.platform.remote import RemotePlatform

        return (
            self._cleanup.enter_context(closing(RemotePlatform(address)))
            if address
            else self.local_platform
        )

    def _require_local(self) -> None:
        if self.server_url:
            raise FilmroomError(
                'Evals and tests run only with platform = "local". For hosted games, use '
                "`filmroom xp-request create`, then `import` and `compare`."
            )

    def _hypothesis_path(self, name: str) -> Path:
        from filmroom.loop.hypothesis import checked_name

        stem = Path(name).stem if name.endswith(".toml") else name
        return self.root / "hypotheses" / f"{checked_name(stem)}.toml"

    @contextmanager
    def _changing_record(self) -> Iterator[None]:
        with self._record.exclusive():
            try:
                yield
            finally:
                self._write_findings()

    def _write_findings(self) -> None:
        from filmroom.report.findings import findings_text

        write_atomically(self.root / "FINDINGS.md", findings_text(self._record))

    @cached_property
    def _record(self) -> Record:
        from filmroom.loop.record import Record

        return Record(self.root / "record", self._state / "record.lock")

    @cached_property
    def _warehouse(self) -> Warehouse:
        from filmroom.warehouse.store import Warehouse

        return Warehouse(self._state / "warehouse", self._game)

    @cached_property
    def _importer(self) -> Importer:
        from filmroom.warehouse.importer import Importer

        return Importer(self._warehouse, self._state / "evidence", self._pool)

    @cached_property
    def _catalog(self) -> Catalog:
        from filmroom.analysis.metrics import Catalog

        return Catalog(self._game, self.root / "metrics")

    @cached_property
    def _policies(self) -> Policies:
        from filmroom.loop.policies import Policies
        from filmroom.platform.local import HostedGame, LocalPlatform
        from filmroom.runners.builtin import BuiltinRunner

        game, settings = self._game, self._settings
        variants = {
            name: keys | settings.config for name, keys in game.variants(settings.map).items()
        }
        default_first = dict(sorted(variants.items(), key=lambda item: item[0] != settings.variant))
        hosted = HostedGame(
            game.name,
            game.version,
            default_first,
            lambda keys: sum(game.role_counts(keys).values()),
        )
        platform = LocalPlatform(
            self._state / "store", hosted, BuiltinRunner(self._pool, settings.eval.decision_seconds)
        )
        self._cleanup.callback(platform.close)
        return Policies(game, platform, self.root / "record" / "policies")

    @cached_property
    def _bench(self) -> Bench:
        from filmroom.loop.arena import LocalArena
        from filmroom.loop.bench import Bench

        arena = LocalArena(self.local_platform, self._importer)
        return Bench(
            self.root,
            self._settings,
            self._game,
            self._catalog,
            self._policies,
            self._record,
            arena,
            self._warehouse,
        )
