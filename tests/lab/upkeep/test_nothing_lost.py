"""Nothing is deleted that should stay, and a figure is either right or refused."""

import errno
import os
import random
import shutil
from contextlib import contextmanager, suppress

import pytest
import sqlalchemy

from filmroom import FilmroomError, InputError
from filmroom._util.files import remove
from filmroom.loop.progress import StepProgress
from tests.support import episode_row, house_roster, play, results, write_episode

pytestmark = pytest.mark.slow

WINNERS = """
    SELECT episode_id, any_value(winner), count(*) FROM episodes JOIN seats USING (episode_id)
    GROUP BY episode_id
"""
ROSTER = [f"p{slot}:v1" for slot in range(8)]


def winners(lab):
    rows = [tuple(row.values()) for row in lab.sql(WINNERS).to_pylist()]
    assert {seats for _, _, seats in rows} <= {8}
    assert lab.sql("FROM episodes").num_rows == len(rows)
    return {key: winner for key, winner, _ in rows}


def seat_table(path, winner, *episode_ids):
    roles = ["imposter"] * 2 + ["crew"] * 6
    rows = (
        f"{key},{slot},p{slot},{role},{int(role == winner)}\n"
        for key in episode_ids
        for slot, role in enumerate(roles)
    )
    path.write_text("episode_id,slot,policy,role,win\n" + "".join(rows))
    return path


def states(lab, **options):
    return {each.part: each for each in lab.doctor(**options)}


class Killed(BaseException):
    pass


@contextmanager
def killed_at(step):
    """From that change to the disk on, this process makes no more, as if it had been killed."""
    made = 0

    def watching(change):
        def watched(*arguments, **keywords):
            nonlocal made
            if (made := made + 1) > step:
                raise Killed
            return change(*arguments, **keywords)

        return watched

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for name in ("replace", "rename", "rmdir", "link"):
            patch.setattr(os, name, watching(getattr(os, name)))
        yield


def test_only_what_lies_inside_is_deleted_and_no_link_is_followed(tmp_path):
    (own := tmp_path / "own").mkdir()
    (other := tmp_path / "other").mkdir()
    (other / "notes").touch()
    (own / "link").symlink_to(other)
    for path in (other, own, own / "..", own / "../other", own / "link/notes"):
        with pytest.raises(FilmroomError, match="Refusing to delete"):
            remove(path, inside=own)
    remove(own / "link", inside=own)
    assert ([*own.iterdir()], (other / "notes").exists()) == ([], True)


def test_a_seat_tables_ids_never_name_a_folder_to_prune(lab, tmp_path):
    (outside := tmp_path / "downloads").mkdir()
    ids = (outside, "../../policies", "tables", "..", "../store")
    assert lab.import_episodes(seat_table(tmp_path / "t.csv", "crew", *ids)).imported == 5
    assert lab.prune(0, remove=True).episodes == 0
    assert outside.exists() and (lab.root / "policies/starter.py").exists()
    assert len(winners(lab)) == 5 and states(lab, rebuild=True)["evidence"].state == "ok"


@pytest.mark.parametrize("name", ["replay", "results.json"])
def test_changed_evidence_is_reported_keeps_its_rows_and_is_mended_by_an_import(
    lab, tmp_path, name
):
    folder = write_episode(tmp_path, episode_row(ROSTER), played=play(house_roster(), seed=1))
    lab.import_episodes(folder)
    before = lab.sql("FROM events")
    os.truncate(lab.root / ".filmroom/evidence" / folder.name / name, 200)
    for rebuild in (False, True):
        assert "are gone or changed" in states(lab, rebuild=rebuild)["evidence"].detail
    (part := tmp_path / "part" / folder.name / "logs").mkdir(parents=True)
    shutil.copy(folder / "episode.json", part.parent)
    (part / "game.log").write_text("new")
    assert "is damaged" in lab.import_episodes(part.parent).skipped[0].reason
    assert lab.sql("FROM events") == before
    assert lab.import_episodes(folder).imported == 1
    assert states(lab, rebuild=True)["evidence"].state == "ok" and lab.sql("FROM events") == before


@pytest.mark.parametrize("lost", ["parts/*/seats.parquet", "catalog.json", "."])
def test_a_lost_file_of_the_warehouse_is_an_error_and_no_smaller_sample(
    lab, open_lab, tmp_path, lost
):
    lab.import_episodes(*(seat_table(tmp_path / f"{n}.csv", "crew", n) for n in "ab"))
    root = lab.root / ".filmroom/warehouse"
    remove(root if lost == "." else next(root.glob(lost)), inside=lab.root)
    with pytest.raises(FilmroomError, match="`filmroom doctor` rebuilds it"):
        winners(open_lab(lab.root))
    assert states(lab)["warehouse"].state == "repaired" and len(winners(lab)) == 2


def test_a_lost_catalog_loses_no_rows_whose_evidence_is_gone(lab, tmp_path):
    lab.import_episodes(seat_table(tmp_path / "t.csv", "crew", "a", "b"))
    shutil.rmtree(lab.root / ".filmroom/evidence")
    (lab.root / ".filmroom/warehouse/catalog.json").write_text("")
    lab.doctor()
    assert winners(lab) == {"a": "crew", "b": "crew"}


def stop_after(episodes):
    def listen(event):
        if isinstance(event, StepProgress) and event.done == episodes:
            raise KeyboardInterrupt

    return listen


@pytest.mark.parametrize("seed", [7, None])
def test_a_stopped_eval_resumes_and_plays_again_only_what_the_store_has_lost(lab, seed):
    with pytest.raises(KeyboardInterrupt):
        lab.run_eval(episodes=6, seed=seed, listener=stop_after(3))
    lost, *others = lab.local_platform.batches().entries
    ended = [e.id for e in lab.local_platform.batch(lost.id).episodes if e.status == "completed"]
    os.truncate(next(lab.root.glob(f".filmroom/store/objects/*/{ended[0]}/replay")), 100)
    done = lab.run_eval(episodes=6, seed=seed)
    assert (done.batch_ids, others, done.episodes) == ([lost.id], [], 6)
    assert "1 such episodes are played again" in done.warnings[0]
    assert lab.sql("FROM episodes WHERE replay_status = 'verified'").num_rows == 6
    assert lab.run_eval(episodes=6, seed=seed).batch_ids != done.batch_ids


def test_a_test_goes_on_from_its_evidence_when_the_store_has_lost_a_file(lab):
    change = {"variants": [{"knobs": {"stalk_ticks": 400}}]}
    parts = {"pattern": "Seen.", "mechanism": "Why.", "change": change, "data": {"episodes": 4}}
    lab.new_hypothesis("h", parts | {"prediction": {"null": "None."}})
    lab.register("h")
    lab.test("h")
    kept = {*lab.root.glob(".filmroom/evidence/**/*")}
    next(lab.root.glob(".filmroom/store/objects/*/*/replay")).unlink()
    assert lab.test("h", extend=2).episodes == 6
    assert kept < {*lab.root.glob(".filmroom/evidence/**/*")}


def test_prune_makes_room_before_it_writes(lab, open_lab, monkeypatch):
    lab.run_eval(episodes=2, seed=1)
    lab._parts.cleanup.close()

    def needing_room(write):
        def guarded(*arguments, **keywords):
            if any(lab.root.rglob("replay")):
                raise OSError(errno.ENOSPC, "No space left on device")
            return write(*arguments, **keywords)

        return guarded

    monkeypatch.setattr(os, "fsync", needing_room(os.fsync))
    monkeypatch.setattr("sqlalchemy.create_engine", needing_room(sqlalchemy.create_engine))
    assert (full := open_lab(lab.root)).prune(0, remove=True).episodes == 2
    assert winners(full) == {}


def with_a_version(open_lab, folder, *bars):
    lab = open_lab(folder)
    for bar in bars:
        lab.add_policy("policies/starter.py", name="mine", knobs={"vote_bar": bar})
    return lab


def test_the_record_wins_over_the_store_unless_the_stores_version_has_played(open_lab, tmp_path):
    theirs = (
        with_a_version(open_lab, tmp_path / "theirs", 0.2).root / "record/policies/mine-v1.json"
    )
    unplayed, played = (with_a_version(open_lab, tmp_path / name, 0.9) for name in "ab")
    played.run_eval("mine:v1", episodes=1, seed=1)
    for lab in (unplayed, played):
        shutil.copy(theirs, lab.root / "record/policies")
    assert open_lab(unplayed.root).policy("mine:v1").build.knobs["vote_bar"] == 0.2
    with pytest.raises(InputError, match=r"Another build has played here as mine:v1.*from git"):
        open_lab(played.root).policy("mine:v1")
    assert states(open_lab(played.root))["store"].state == "problem"


def test_a_version_keeps_its_number_in_a_checkout_that_lacks_an_earlier_one(open_lab, tmp_path):
    root = with_a_version(open_lab, tmp_path / "lab", 0.2, 0.3, 0.4).root
    (root / "record/policies/mine-v2.json").unlink()
    shutil.rmtree(root / ".filmroom")
    lab = with_a_version(open_lab, root, 0.5)
    bars = {p.version: p.build.knobs["vote_bar"] for p in lab.policies() if p.name == "mine"}
    assert bars == {1: 0.2, 3: 0.4, 4: 0.5}


class Machine:
    """A lab under random use and damage, beside what it must hold."""

    def __init__(self, open_lab, folder, seed):
        self.open, self.folder, self.luck = (
            lambda: open_lab(folder / "lab"),
            folder,
            random.Random(seed),
        )
        self.sources, self.truth, self.pruned = [], {}, set()
        self.open()._parts.cleanup.close()

    def run(self, command):
        """Runs a command, perhaps killed and then run again. None if it was refused."""
        for limit in (self.luck.randrange(8), 10**9)[self.luck.random() < 0.5 :]:
            lab, answer = self.open(), None
            with killed_at(limit), suppress(FilmroomError):
                answer = command(lab)
            lab._parts.cleanup.close()
            self.check(exact=False)
        return answer

    def check(self, exact):
        with suppress(FilmroomError):
            found = winners(self.open())
            assert all(found[key] == self.truth[key] for key in found.keys() & self.truth.keys())
            assert self.truth.keys() - found.keys() <= self.pruned
            assert not exact or found.keys() >= self.truth.keys()

    def bring_in(self):
        winner, name = self.luck.choice(["crew", "imposter"]), f"{self.luck.getrandbits(64):x}"
        source, key = seat_table(self.folder / f"{name}.csv", winner, name), name
        if self.luck.random() < 0.7:
            row = episode_row(ROSTER, id=(key := f"ereq_{name}"))
            source = write_episode(self.folder, row, results(winner=winner))
        if self.run(lambda lab: lab.import_episodes(source)):
            self.sources.append(source)
            self.truth[key] = winner

    def play(self):
        seed = self.luck.randrange(1000)
        if self.run(lambda lab: lab.run_eval(episodes=1, seed=seed)):
            with suppress(FilmroomError):
                self.truth = winners(self.open()) | self.truth

    def damage(self):
        """One copy at a time, and then the repair: two lost copies are lost for good."""
        place = self.luck.choice(["warehouse/parts/*/*", "warehouse/*.json", "store/objects/*/*/*"])
        if files := sorted(p for p in (self.folder / "lab/.filmroom").glob(place) if p.is_file()):
            path = self.luck.choice(files)
            half = path.read_bytes()[: path.stat().st_size // 2]
            path.unlink()
            if self.luck.random() < 0.5:
                path.write_bytes(half)
            self.check(exact=True)
            self.repair()

    def spoil_evidence(self):
        folders = [path for path in self.sources if path.name in self.truth]
        for source in self.luck.sample(folders, min(len(folders), 1)):
            os.truncate(self.folder / "lab/.filmroom/evidence" / source.name / "results.json", 9)
            assert self.run(lambda lab: states(lab, rebuild=True))["evidence"].state == "problem"
            self.run(lambda lab, source=source: lab.import_episodes(source))

    def repair(self):
        rebuild = self.luck.random() < 0.5
        found = self.run(lambda lab: states(lab, rebuild=rebuild))
        assert {each.state for each in found.values()} <= {"ok", "repaired"}
        assert winners(self.open()).items() >= self.truth.items()

    def prune(self):
        self.pruned = {key for key in self.truth if key.startswith("ereq_")}
        assert self.run(lambda lab: lab.prune(0, remove=True))
        assert not any(key.startswith("ereq_") for key in winners(self.open()))
        self.truth = {key: self.truth[key] for key in self.truth.keys() - self.pruned}
        self.pruned = set()


@pytest.mark.parametrize("seed", range(3))
def test_under_random_use_kills_and_damage_a_figure_is_right_or_refused(open_lab, tmp_path, seed):
    machine = Machine(open_lab, tmp_path, seed)
    steps = [*["bring_in"] * 3, "play", *["damage"] * 3, "spoil_evidence", "repair", "prune"]
    for step in ["bring_in", *machine.luck.sample(steps * 2, 14), "repair"]:
        getattr(machine, step)()
        machine.check(exact=True)
