"""`Lab`: everything that can be done with a lab folder, from Python.

A command uses few of the lab's parts, and some take a second to import, so each method imports
what it needs.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from filmroom._util.files import read_json, write_atomically
from filmroom.errors import InputError
from filmroom.lab.parts import LabParts
from filmroom.loop.progress import Listener, collecting_warnings, ignore

if TYPE_CHECKING:
    import pyarrow as pa

    from filmroom.analysis.audit import Audit
    from filmroom.analysis.findings import Finding
    from filmroom.analysis.metrics import Metric
    from filmroom.analysis.moments import Moments
    from filmroom.analysis.movement import Flow, Intercepts, LeadLag, Windows
    from filmroom.analysis.patterns import Patterns
    from filmroom.analysis.pictures import Picture, Plot
    from filmroom.analysis.scope import Scope
    from filmroom.analysis.sequences import Matches, Phrase
    from filmroom.analysis.survey import Survey
    from filmroom.analysis.turning_points import TurningPoints
    from filmroom.lab.upkeep.findings import Diagnosis
    from filmroom.lab.upkeep.pruning import Pruning
    from filmroom.loop.confirm.summary import Confirmation
    from filmroom.loop.counterfactual.rehearse import Rehearsal
    from filmroom.loop.counterfactual.what_if import WhatIf
    from filmroom.loop.evaluation import EvalRun
    from filmroom.loop.optimize import Optimization
    from filmroom.loop.plan import Plan
    from filmroom.loop.play.policy_check import PolicyCheck
    from filmroom.loop.record.diagnoses import FacultyDiagnosis
    from filmroom.loop.record.entries import Outcome, Promotion, Registration
    from filmroom.loop.record.folder import RegisteredTest
    from filmroom.loop.settings import Goal
    from filmroom.platform.local import LocalPlatform
    from filmroom.plugin.knobs import KnobSpec
    from filmroom.policies.version import PolicyVersion
    from filmroom.report.replay import ReplayPage
    from filmroom.report.status import Status
    from filmroom.runners.foreground import Replayed
    from filmroom.server import OwnViewer
    from filmroom.stats.verdicts import Decision
    from filmroom.warehouse.import_report import ImportReport, OnConflict
    from filmroom.wire.jobs import KnobValue

_LATEST = "patterns.json"


class Lab:
    """A lab folder. What the command line does, this does from Python.

    Use it in a `with` block, or call `close`, to end its worker processes. Methods raise
    `FilmroomError`. Slow ones report their progress to a `listener` function.

    Args:
        folder: The lab. By default `$FILMROOM_LAB`, else the nearest folder upward that is one.
        hosted: In a lab with a `[confirm]` table, opens its hosted half: the hosted episodes,
            versions and tests, and no local one.

    Attributes:
        root: The lab's folder.
    """

    def __init__(self, folder: Path | str | None = None, *, hosted: bool = False) -> None:
        self._parts = LabParts(folder)
        if hosted:
            from filmroom.lab.hosted_half import HostedHalf

            self._parts = HostedHalf(self._parts)
        self.root = self._parts.root

    @classmethod
    def init(
        cls,
        folder: Path | str = ".",
        *,
        game: str | None = None,
        manifest: Path | str | None = None,
        server: str | None = None,
        player: Path | str | None = None,
        python: Path | str | None = None,
        league: str | None = None,
        confirm: bool = False,
        tell: Callable[[str], object] | None = None,
    ) -> Self:
        """Makes a working starter lab, and opens it.

        Args:
            folder: The new lab's folder.
            game: An installed game. By default the one that filmroom was built for.
            manifest: In place of `game`, the file of any Coworld manifest.
            server: Makes it a hosted lab, whose policy plays at this address.
            player: The checkout of a league player, to be the lab's policy. It may also
                be the player's Dockerfile, or the Python file that starts it.
            python: The interpreter that has that player's packages.
            league: The id or name of a hosted lab's league, if its game has several.
            confirm: Makes it search on this machine, and use `server` only to confirm its gains.
            tell: Is called with each note on what was found, and what was changed.
        """
        from filmroom.lab.creation import create_lab

        root = Path(folder).expanduser()
        for sentence in create_lab(root, game, manifest, server, player, python, league, confirm):
            if tell:
                tell(sentence)
        lab = cls(root)
        if confirm or not server:
            lab.policy("champion")  # makes the first version of the goal's policy
        return lab

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the worker processes, and closes the store."""
        self._parts.close()

    @property
    def server_url(self) -> str | None:
        """The address of the lab's platform, or None if the lab plays on this machine."""
        return self._parts.server_url

    @property
    def local_platform(self) -> LocalPlatform:
        """The platform on this machine, with the lab's and the house's policies registered."""
        return self._parts.local_platform

    # Importing and studying episodes

    def import_episodes(
        self,
        *sources: Path | str,
        roster: Path | str | None = None,
        server: str | None = None,
        policy: str | None = None,
        round_id: str | None = None,
        timeout_seconds: float = 3600,
        on_conflict: OnConflict = "skip",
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
            on_conflict: For a game on disk that has the id of another: `skip` it and say so,
                `keep-both`, or `replace` the lab's.
            listener: Is called with each progress event.
        """
        from filmroom.lab.importing import ImportRun, split_sources

        if on_conflict not in ("skip", "keep-both", "replace"):
            raise InputError(f"--on-conflict is skip, keep-both or replace, not {on_conflict!r}.")
        address = server or self.server_url
        run = ImportRun(
            self._parts.importer,
            lambda: self._parts.platform(address),
            self._parts.state / "downloads",
            listener,
        )
        paths, ids = split_sources(sources)
        ids += run.league_ids(policy, round_id) if policy or round_id else []
        report = run.from_disk(
            paths, Path(roster) if roster else None, server is not None, on_conflict
        )
        report.add(run.from_platform(ids, timeout_seconds))
        return report

    def sql(self, query: str, parameters: Sequence[Any] | None = None) -> pa.Table:
        """Runs one read-only statement over the warehouse."""
        with self._parts.warehouse.open() as tables:
            return tables.query(query, parameters)

    def metrics(self, *names: str) -> list[Metric]:
        """The definitions of these metrics, or of all: built in, in `metrics/`, or from tables."""
        from filmroom.analysis.metrics.catalog import Metrics

        catalog = self._parts.catalog
        return Metrics(catalog[name] for name in names or catalog)

    def survey(
        self, *, policies: Sequence[str] = (), metrics: Sequence[str] = (), **scope: Unpack[Scope]
    ) -> Survey:
        """Returns results per policy, role and seat, and any `metrics` (`all` for every one).

        The versions that only screened knobs are left out, unless they are named. `scope` narrows
        the episodes by `batch`, `source`, `since` or `where`, and `pool=True` joins their groups.
        """
        from filmroom.analysis.survey import survey_groups

        chosen = [
            self._parts.catalog[name]
            for name in (self._parts.catalog if "all" in metrics else metrics)
        ]
        selection = self._parts.selection(scope)
        labels: list[str] = []
        if policies:
            with selection.warehouse.open() as tables:
                labels = [each for name in policies for each in self._parts.versions(tables, name)]
        elif screens := self._parts.record.screening_versions():
            with selection.warehouse.open() as tables:
                seated = tables.query("SELECT DISTINCT policy FROM seats")["policy"].to_pylist()
            labels = [label for label in seated if label not in screens]
        return survey_groups(selection, chosen, labels)

    def compare(
        self,
        baseline: str,
        candidate: str,
        *,
        metric: str = "win_rate",
        role: str | None = None,
        effect: float | None = None,
        **scope: Unpack[Scope],
    ) -> Finding:
        """Estimates candidate minus baseline from the imported episodes.

        The result is exploratory, and cannot promote a policy. `scope` is as in `survey`.
        """
        from filmroom.analysis.compare import compare

        base, cand = map(self._parts.unless_champion, (baseline, candidate))
        role = role and self._parts.game.role_named(role)
        return compare(
            self._parts.selection(scope), self._parts.catalog, base, cand, metric, role, effect
        )

    def patterns(
        self,
        policy: str | None = None,
        *,
        against: Sequence[str] = (),
        role: str | None = None,
        **scope: Unpack[Scope],
    ) -> Patterns:
        """Ranks what sets a policy apart, and keeps the list for `pattern_draft`.

        Args:
            policy: By default the champion.
            against: Any of `leaders`, `wins` and other policies. By default the first two, and
                the version before.
            role: Only this role.
            **scope: As in `survey`.
        """
        from filmroom.analysis.patterns import find_patterns

        found = find_patterns(
            self._parts.warehouse,
            self._parts.catalog,
            self._parts.unless_champion(policy or "champion"),
            [self._parts.unless_champion(other) for other in against],
            self._parts.role_or_any(role),
            scope=scope,
        )
        write_atomically(self._parts.state / _LATEST, json.dumps(asdict(found)))
        return found

    def moments(
        self,
        metric: str,
        *,
        policy: str | None = None,
        role: str | None = None,
        limit: int | None = None,
        best_first: bool = False,
        **scope: Unpack[Scope],
    ) -> Moments:
        """Lists the games and ticks that make up a metric, the worst first, and gives its spread.

        `policy` is by default everyone, and a bare name is its newest version. `limit` is how many
        cases to list, and `scope` is as in `survey`.
        """
        from filmroom.lab.moments import moments_of

        return moments_of(
            self._parts,
            metric,
            policy=policy,
            role=role,
            limit=limit,
            best_first=best_first,
            **scope,
        )

    def pattern_draft(self, which: int | str) -> dict[str, Any]:
        """Drafts a hypothesis from one of the latest `patterns`, for `new_hypothesis`.

        Args:
            which: Its rank, or its metric.
        """
        from filmroom.analysis.drafts import draft_from

        if not (self._parts.state / _LATEST).exists():
            raise InputError("There is no pattern to draft from. Run `filmroom patterns` first.")
        return draft_from(read_json(self._parts.state / _LATEST), str(which))

    def sequence(
        self, query: str, *, policy: str | None = None, limit: int | None = None
    ) -> Matches:
        """Finds where a query matches, such as "A follows B, B dies within 144 ticks"."""
        from filmroom.analysis.sequences import sequence_queries

        sequences = sequence_queries(self._parts.game)
        with self._parts.played_by(policy) as (tables, label):
            return sequences.find_matches(tables, query, label, limit)

    def sequence_phrases(self) -> list[Phrase]:
        """Lists the phrases that a `sequence` query can be made of."""
        from filmroom.analysis.sequences import sequence_queries

        return sequence_queries(self._parts.game).phrases()

    def save_sequence(
        self, name: str, query: str, *, per: str | None = None, lower_is_better: bool = False
    ) -> Path:
        """Saves a `sequence` query as the metric `metrics/NAME.sql`, and returns that path.

        The metric counts the query's matches per seat, or per match of the query `per`.
        """
        from filmroom.analysis.drafts import sequence_metric
        from filmroom.analysis.sequences import sequence_queries

        if not re.fullmatch(r"\w{1,80}", name):
            raise InputError(f"{name!r} cannot name a metric: use letters, digits and underscores.")
        if name in self._parts.catalog:
            raise InputError(f"There is already a metric {name}. Choose another name.")
        with self._parts.warehouse.open() as tables:
            for text in [query] if per is None else [query, per]:
                sequence_queries(self._parts.game).check_query(tables, text)
        path = self.root / "metrics" / f"{name}.sql"
        write_atomically(path, sequence_metric(query, per, lower_is_better))
        return path

    def windows(
        self,
        event: str = "kill",
        measure: str = "distance",
        *,
        before: int = 240,
        after: int = 200,
        step: int = 10,
        policy: str | None = None,
        role: str | None = None,
        episodes: int = 1000,
    ) -> Windows:
        """Averages a measure over the ticks before and after an event, or a query's matches.

        It reads at most the newest `episodes`.
        """
        from filmroom.analysis.movement import movement_analysis

        movement = movement_analysis(self._parts.game)
        with self._parts.played_by(policy, episodes) as (tables, label):
            span = {"before": before, "after": after, "step": step}
            return movement.windows(
                tables, event, measure, **span, policy=label, role=self._parts.role_or_any(role)
            )

    def room_flow(
        self,
        *,
        policy: str | None = None,
        role: str | None = None,
        edges: Sequence[int] | None = None,
        map_name: str | None = None,
    ) -> Flow:
        """Counts the moves between rooms, in periods split at `edges` ticks after a meeting."""
        from filmroom.analysis.movement import movement_analysis

        movement = movement_analysis(self._parts.game)
        with self._parts.played_by(policy) as (tables, label):
            return movement.room_flow(
                tables,
                policy=label,
                role=self._parts.role_or_any(role),
                edges=edges,
                map_name=map_name,
            )

    def intercepts(
        self,
        event: str = "kill",
        *,
        ticks: int = 48,
        policy: str | None = None,
        episodes: int = 1000,
    ) -> Intercepts:
        """Describes how the actor approached its target in the `ticks` before each event.

        It reads at most the newest `episodes`.
        """
        from filmroom.analysis.movement import movement_analysis

        movement = movement_analysis(self._parts.game)
        with self._parts.played_by(policy, episodes) as (tables, label):
            return movement.intercepts(tables, event, ticks=ticks, policy=label)

    def lead_and_lag(
        self,
        episode_id: str,
        one: int,
        other: int,
        *,
        start: int = 0,
        end: int | None = None,
        most_shift: int = 96,
    ) -> LeadLag:
        """Finds which of two slots follows the other, and by how many ticks.

        It compares their paths from tick `start` up to `end`.
        """
        from filmroom.analysis.movement import movement_analysis

        movement = movement_analysis(self._parts.game)
        if episode_id not in self._parts.warehouse.entries():
            raise InputError(f"The lab has no episode {episode_id!r}. Import it first.")
        with self._parts.warehouse.open([episode_id]) as tables:
            return movement.lead_and_lag(
                tables, episode_id, (one, other), start=start, end=end, most_shift=most_shift
            )

    def audit(
        self, *, policies: Sequence[str] = (), episode: str | None = None, **scope: Unpack[Scope]
    ) -> Audit:
        """Checks what policies logged against the replays, in valid and invalid episodes alike.

        Args:
            policies: Only these. A name without a version stands for each of its versions.
            episode: Only this one, by its id or the start of it.
            **scope: As in `survey`.
        """
        from filmroom.analysis.audit import audit_groups

        labels = [label for name in policies for label in self._parts.labels_of(name)]
        return audit_groups(
            self._parts.selection(scope), labels, self._parts.whole_episode_id(episode)
        )

    def pictures(self) -> dict[str, Plot]:
        """Lists the pictures that `plot` can draw, each with a description and its options."""
        from filmroom.analysis.pictures import plots_of

        return plots_of(self._parts.warehouse)

    def plot(
        self,
        name: str,
        *,
        policy: str | None = None,
        episode: str | None = None,
        tick: int | None = None,
        slot: int | None = None,
        role: str | None = None,
        map_name: str | None = None,
        event: str | None = None,
    ) -> Picture:
        """Draws one of `pictures`, and writes no file.

        Args:
            name: Which picture.
            policy: Whose play to show; a bare name is its newest version. By default everyone's.
            episode: One game, by its id or the start of it. A picture that needs one otherwise
                takes a game that the policy lost.
            tick: The moment in that game.
            slot: The seat in that game. By default the policy's.
            role: Only seats in this role.
            map_name: Only games on this map. By default the one most played on.
            event: The kind of event that `windows` aligns on.
        """
        from filmroom.analysis.pictures import Subject, named_picture

        label = self._parts.newest_label(policy) if policy else None
        episode_id, role = (
            self._parts.whole_episode_id(episode),
            role and self._parts.game.role_named(role),
        )
        subject = Subject(label, episode_id, tick, slot, role, map_name, event)
        if (kind := self.pictures().get(name)) and (ignored := kind.ignored(subject)):
            raise InputError(f"The picture {name} does not take --{ignored[0]}. Leave it out.")
        return named_picture(self._parts.warehouse, name, subject)

    # The report and the viewer

    def report(self, *, policy: str | None = None, **scope: Unpack[Scope]) -> Path:
        """Writes the HTML report and FINDINGS.md, and returns the report's path.

        `policy` is the one to explain, by default the champion or the one that played most.
        `scope`, as in `survey`, narrows all but the verdicts, which have their own episodes.
        """
        from filmroom.lab.reporting import write_report

        return write_report(self._parts, policy, scope)

    def status(self) -> Status:
        """Where the lab stands, and what to do next. It contacts no platform."""
        from filmroom.report.status import status_of

        parts = self._parts
        return status_of(parts.settings, parts.record, parts.warehouse, parts.confirmation())

    def turning_points(
        self, policy: str, *, role: str | None = None, limit: int = 10
    ) -> TurningPoints:
        """The moments that cost a policy most. With too few episodes, its `note` says so.

        Args:
            policy: `name:vN`, or a name for all of its versions.
            role: Only its seats in this role.
            limit: How many moments to list.
        """
        from filmroom.analysis.turning_points import turning_points

        if limit < 1:
            raise InputError(f"The limit must be at least 1, not {limit}.")
        role = role and self._parts.game.role_named(role)
        with self._parts.warehouse.open() as tables:
            labels = self._parts.versions(tables, policy)
        return turning_points(self._parts.warehouse, self._parts.win_models, labels, role, limit)

    def has_replay(self, episode_id: str) -> bool:
        """Whether `replay_page` can show this imported episode."""
        game, entry = self._parts.game, self._parts.warehouse.entries().get(episode_id)
        return bool(entry and game.viewer and (entry.replay_digest or not game.replay_reader))

    def replay_page(
        self,
        source: str | Path | Mapping[str, bytes],
        *,
        tick: int | None = None,
        seat: int | None = None,
    ) -> ReplayPage:
        """The viewer for one episode as a single page, with this lab's win chance.

        Args:
            source: An imported episode's id, or anything that `report.replay.page_of` takes.
            tick: Where the page opens.
            seat: Whose point of view it opens with.
        """
        from filmroom.analysis.scenes import scene_of
        from filmroom.report.replay import ReplayPage, page_of

        if isinstance(source, str):
            scene = scene_of(self._parts.warehouse, source, self._parts.win_models)
            return ReplayPage.of(self._parts.game, scene, tick, seat)
        return page_of(source, self._parts.win_models, tick=tick, seat=seat)

    @property
    def viewer(self) -> OwnViewer | None:
        """What a server needs to show this game in filmroom's viewer, if there is one."""
        from filmroom.server import OwnViewer

        def data(files: Mapping[str, bytes]) -> bytes:
            from filmroom.analysis.scenes import scene_of_files

            return json.dumps(scene_of_files(files, self._parts.win_models)[0]).encode()

        viewer = self._parts.game.viewer
        return OwnViewer(viewer.folder, data) if viewer else None

    # Policies, evals and registered tests

    def goal(self) -> Goal:
        """The goal in `filmroom.toml`."""
        return self._parts.context.goal()

    def add_policy(
        self,
        source: Path | str,
        *,
        name: str | None = None,
        knobs: Mapping[str, KnobValue] | None = None,
        owner: str = "me",
    ) -> PolicyVersion:
        """Makes a version from a file or a folder, or from another version with some knobs set."""
        from filmroom.policies.folders import ENTRY
        from filmroom.policies.library import is_policy_file

        context = self._parts.uploading_context
        if is_policy_file(str(source)) or Path(source).is_file() or Path(source, ENTRY).is_file():
            return context.policies.add_file(context.locate(str(source)), name, knobs, owner)
        return context.policies.with_knobs(context.policy(str(source)), knobs or {}, name, owner)

    def policies(self) -> list[PolicyVersion]:
        """Every version, the house's included."""
        return self._parts.policies.all()

    def export_policy(self, ref: str, out: Path | str) -> Path:
        """Writes a built-in policy into an empty folder as a league player, and returns that."""
        from filmroom.policies.exporting import export_player

        return export_player(self._parts.game, self.policy(ref), Path(out).expanduser())

    def policy(self, ref: str, *, add: bool = True) -> PolicyVersion:
        """Finds a version by `name:vN`, by `name` for its newest, or as `champion`.

        Before any campaign, the champion is the goal's policy file, of which a version is made.
        Without `add`, none is: a file that has changed is given the version number 0.
        """
        context = self._parts.context
        return context.champion_as_it_is() if ref == "champion" and not add else context.policy(ref)

    def knobs(self, ref: str) -> dict[str, KnobSpec]:
        """Returns the knobs that a version declares, by name."""
        return self._parts.policies.specs(self.policy(ref, add=False))

    def check_policy(self, ref: str = "champion", *, listener: Listener = ignore) -> PolicyCheck:
        """Plays one game twice on the built-in engine, and says what is wrong with a policy.

        A bare name means its current file in `policies/`. No version is made, and the games
        are not imported.
        """
        from filmroom.lab.debugging import check_lab_policy

        return check_lab_policy(self._parts, ref, listener)

    def debug(self, episode: str, *, seat: int | None = None, tick: int | None = None) -> Replayed:
        """Plays one of the lab's own games again in this process, where `breakpoint()` works.

        Args:
            episode: Its id, or the start of it.
            seat: Only this seat's output and breakpoints reach the terminal. By default all do.
            tick: Stops there, and shows what the seat sees. In a terminal, the debugger opens.
        """
        from filmroom.lab.debugging import debug

        return debug(self._parts, episode, seat, tick)

    def diagnose(
        self,
        policy: str = "champion",
        *,
        reference: str | None = None,
        role: str | None = None,
        episodes: int = 2000,
        seed: int | None = None,
        listener: Listener = ignore,
    ) -> FacultyDiagnosis:
        """Measures what a policy would gain if a reference had its play, its chat or its votes.

        The reference is by default the field's best in each role. At most `episodes` are played.
        """
        from filmroom.lab.experiments import diagnose_policy

        return diagnose_policy(self._parts, policy, reference, role, episodes, seed, listener)

    def what_if(
        self,
        episode: str,
        *,
        seat: int,
        tick: int | None = None,
        actions: Sequence[str] = (),
        rollouts: int | None = None,
        seed: int | None = None,
        stand_ins: bool = False,
        listener: Listener = ignore,
    ) -> WhatIf:
        """Plays a game on from a tick, `rollouts` times as played and with each of the `actions`.

        With no tick and no actions, it ranks all the seat's decisions by what they cost. House
        policies stand in for the players of a game that the lab did not play, or on request.
        """
        from filmroom.lab.experiments import what_if

        fork = episode, seat, tick, [actions] if isinstance(actions, str) else actions
        return what_if(self._parts, *fork, rollouts, seed, stand_ins, listener)

    def rehearse(
        self,
        policy: str,
        *,
        against: str = "champion",
        games_of: str | None = None,
        episodes: int = 200,
        listener: Listener = ignore,
    ) -> Rehearsal:
        """Lists where a policy would first have acted otherwise than another, in recorded games.

        Those are the newest `episodes` of that other policy, or of the one named by `games_of`.
        """
        from filmroom.lab.experiments import rehearse_policy

        return rehearse_policy(self._parts, policy, against, games_of, episodes, listener)

    def plan_eval(
        self,
        *,
        policy: str = "champion",
        episodes: int | None = None,
        metric: str | None = None,
        effect: float | None = None,
        hours: float | None = None,
    ) -> Plan:
        """Estimates how small an effect a test can detect, and what time or credits it takes.

        The test has `episodes` per arm, or as many as fit into `hours`, whichever is fewer. The
        estimate uses the lab's earlier games, if it has any.
        """
        from filmroom.loop.experiment.planning import checked_hours, episodes_within, plan_eval

        context = self._parts.context
        (goal, design), label = context.goal_and_design(), self.policy(policy).label
        if hours is not None:
            seconds = 3600 * checked_hours(hours)
            fit = episodes_within(context, design, label, seconds) // 2
            episodes = max(min(episodes or fit, fit), 1)
        episodes = episodes or self._parts.settings.budget.test // 2
        measured = self._parts.catalog[metric or goal.objective]
        plan = plan_eval(context, goal, design, label, episodes, measured, effect)
        credits = context.spending.forecast(2 * episodes) if context.spending else None
        return replace(plan, warnings=plan.warnings + design.notes, credits=credits)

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

        refs = policies or ["champion"]
        return run_eval(self._parts.uploading_context, refs, episodes, seed, trace, listener)

    def new_hypothesis(
        self, name: str, parts: Mapping[str, Any] | None = None, *, replace: bool = False
    ) -> Path:
        """Drafts `hypotheses/NAME.toml`, with any of its keys filled in from `parts`."""
        from filmroom.loop.hypothesis import Hypothesis

        if (path := self._parts.hypothesis_path(name)).exists() and not replace:
            raise InputError(f"{path} already exists.")
        write_atomically(path, Hypothesis.checked(parts or {}, name).to_toml())
        return path

    def register(
        self, name: str, *, amend: str | None = None, new_campaign: bool = False
    ) -> Registration:
        """Freezes a drafted hypothesis. Changing a registered one takes a reason to `amend`."""
        from filmroom.loop.experiment.registration import register
        from filmroom.loop.hypothesis import Hypothesis

        self._parts.require_own_tests()
        path = self._parts.hypothesis_path(name)
        hypothesis = Hypothesis.read(path)
        hypothesis.require_all_parts(path)
        with self._parts.changing_record():
            context = self._parts.uploading_context
            campaign = context.campaign(new=new_campaign)
            return register(context, campaign, path.stem, hypothesis, amend=amend).registration

    def test(self, name: str, *, extend: int = 0, listener: Listener = ignore) -> Outcome:
        """Plays episodes until the registered rule gives a verdict. A stopped test resumes."""
        from filmroom.loop.experiment import trial

        with self._parts.changing_record():
            test = self.hypothesis(name)
            if extend:
                trial.extend(self._parts.context, test, extend)
            return trial.run_test(self._parts.context, test, collecting_warnings(listener, []))

    def hypotheses(self) -> list[RegisteredTest]:
        """Every registered test, the oldest first."""
        return self._parts.record.tests()

    def hypothesis(self, name: str) -> RegisteredTest:
        """The newest test of that name: its `registration`, `amendments` and `outcome`."""
        return self._parts.record.test(self._parts.hypothesis_path(name).stem)

    def edits_since_registration(self, name: str) -> list[str]:
        """Lists what was edited after registration. The test ignores those edits."""
        from filmroom.loop.experiment.registration import edits_on_disk

        context, test = self._parts.context, self.hypothesis(name)
        if context.local_champion:  # its hypotheses have no files
            return []
        return edits_on_disk(context, test, self._parts.hypothesis_path(name))

    def recompute(self, name: str) -> dict[str, Decision]:
        """Each candidate's decision, computed again from the verdict's stored inputs alone."""
        from filmroom.loop.experiment.trial import recompute

        return recompute(self.hypothesis(name))

    def why_not_promoted(self, name: str) -> str | None:
        """Says why a test's winner cannot be promoted now, or returns None if it can."""
        from filmroom.loop.experiment.gate import obstacle

        return obstacle(self._parts.record, self.hypothesis(name))

    def promote(self, name: str | None = None) -> Promotion:
        """Makes the winner of that hypothesis, or of the latest, the champion."""
        from filmroom.loop.experiment import gate

        with self._parts.changing_record():
            return gate.promote(self._parts.record, gate.test_named(self._parts.record, name))

    def rollback(self, reason: str = "no reason given") -> Promotion:
        """Undoes the latest promotion."""
        from filmroom.loop.experiment import gate

        with self._parts.changing_record():
            return gate.rollback(self._parts.record, reason)

    # The whole loop

    def optimize(
        self,
        *,
        iterations: int | None = None,
        budget: int | None = None,
        seed: int | None = None,
        proposer: str | None = None,
        new_campaign: bool = False,
        hours: float | None = None,
        credits: float | None = None,
        listener: Listener = ignore,
    ) -> Optimization:
        """Runs the whole loop, or resumes it. The limits and the result cover the campaign.

        In a lab with a `[confirm]` table, it searches on this machine, and then does as `confirm`.

        Args:
            iterations: Stop after this many hypotheses.
            budget: Stop after this many episodes. By default the lab's `budget.episodes`.
            seed: The same seed gives the same campaign.
            proposer: What suggests the hypotheses. By default the lab's, or else `knobs`.
            new_campaign: Starts a new campaign with the current goal, on the newest engine.
            hours: Stop this run after that long. Without `budget`, episodes are not limited.
            credits: A cap on a hosted campaign's cost. By default the lab's `budget.credits`.
            listener: Is called with each step and progress event.
        """
        from filmroom.lab.optimizing import optimize

        return optimize(
            self._parts,
            iterations,
            budget,
            seed,
            proposer,
            new_campaign,
            hours,
            credits,
            listener,
            self.report,
        )

    def confirm(
        self,
        *,
        credits: float | None = None,
        again: bool = False,
        new_campaign: bool = False,
        listener: Listener = ignore,
    ) -> Confirmation:
        """Tests the local champion against the confirmed one, on the platform under `[confirm]`.

        It resumes a test that was stopped or paused. With no new local signal, it spends nothing.

        Args:
            credits: A cap on the hosted campaign's cost. By default the lab's `budget.credits`.
            again: Tests a champion that failed once more, which makes later tests stricter.
            new_campaign: Starts a new hosted campaign, against the leaderboard as it now is.
            listener: Is called with each step and progress event.
        """
        from filmroom.lab.confirming import confirm

        listener = collecting_warnings(listener, [])
        return confirm(
            self._parts, listener, credits=credits, new_campaign=new_campaign, again=again
        )

    def confirmation(self) -> Confirmation | None:
        """Which champion is confirmed, if the lab has a `[confirm]` table. It spends nothing."""
        return self._parts.confirmation()

    def preview(
        self,
        *,
        budget: int | None = None,
        seed: int | None = None,
        new_campaign: bool = False,
        credits: float | None = None,
        listener: Listener = ignore,
    ) -> list[dict[str, Any]]:
        """The hosted requests that `optimize` or `confirm` would send next. It spends nothing.

        With no token for the platform, the leaders and the division are placeholders. With
        one, `listener` is told what the rest of the campaign would cost, and of any warnings.
        """
        from filmroom.lab.optimizing import preview

        return preview(self._parts, budget, seed, new_campaign, credits, listener)

    # Upkeep

    def doctor(
        self,
        *,
        rebuild: bool = False,
        hosted: bool = False,
        skills: bool = False,
        listener: Listener = ignore,
    ) -> list[Diagnosis]:
        """Checks the lab, and repairs what it can. Without `hosted`, it contacts no platform.

        Args:
            rebuild: Reads the whole warehouse again from the evidence, even if it is sound.
            hosted: Also checks all that a hosted campaign needs. This spends nothing.
            skills: Also writes the agent skills to any place that lacks them.
            listener: Is called with each progress event.
        """
        from filmroom.lab.upkeep.doctor import doctor

        return doctor(self._parts, rebuild, hosted, skills, listener)

    def prune(self, older_than_days: float, *, remove: bool = False) -> Pruning:
        """Finds the episodes that are older than that, and with `remove` deletes them for good.

        Every verdict can still be recomputed. What the loop has yet to read stays.
        """
        from filmroom.lab.upkeep.pruning import prune_lab

        return prune_lab(self._parts, older_than_days, remove)
