"""`doctor`: checks each part of a lab, and repairs what it can."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from filmroom._util.system import unsafe_store_warning
from filmroom.errors import FilmroomError
from filmroom.lab.agent_files import has_skills, write_agent_files
from filmroom.lab.hosted_half import HostedHalf
from filmroom.lab.parts import LabParts
from filmroom.lab.upkeep import storage
from filmroom.lab.upkeep.findings import Diagnosis, examined
from filmroom.lab.upkeep.hosted import examine_hosted
from filmroom.lab.upkeep.record import check_record
from filmroom.lab.upkeep.storage import set_aside_damaged_store
from filmroom.loop.progress import Listener, StepProgress


def doctor(
    parts: LabParts, rebuild: bool, hosted: bool, skills: bool, listener: Listener
) -> list[Diagnosis]:
    """See `Lab.doctor`."""

    def progress(done: int, total: int) -> None:
        listener(StepProgress("Reading the evidence", done, total))

    with parts.record.exclusive():
        found = [*storage.examine_disk(parts.root), *_examine_store(parts)]
        found += examined("record", lambda: check_record(parts.record))
        if parts.settings.confirm:
            found += examined("hosted record", partial(_check_confirmations, parts))
        found += examined("goal", partial(_check_goal, parts))
        found += examined("metrics", lambda: f"{len([*parts.catalog.values()])} are defined.")
        found += _examine_skills(parts.root, skills)
        try:
            found += storage.examine_warehouse(parts.warehouse, parts.importer, rebuild, progress)
        except FilmroomError as error:
            found.append(Diagnosis("warehouse", "problem", str(error)))
    if hosted:
        found += examine_hosted(HostedHalf(parts) if parts.settings.confirm else parts)
    return found


def _check_confirmations(parts: LabParts) -> str:
    said = check_record(parts.confirmations.hosted)
    parts.confirmations.sent()
    return said


def _examine_skills(root: Path, write: bool) -> Iterator[Diagnosis]:
    if write:
        written, notes = write_agent_files(root)
        said = f"Wrote {', '.join(written)}." if written else "They are in place."
        yield Diagnosis("skills", "repaired" if written else "ok", " ".join([said, *notes]))
    elif not has_skills(root):
        advice = "`filmroom doctor --skills` puts them where Claude Code and Codex look."
        yield Diagnosis("skills", "ok", advice)


def _examine_store(parts: LabParts) -> Iterator[Diagnosis]:
    if repair := set_aside_damaged_store(parts.state / "store" / "store.db"):
        for part in ("local", "local_policies", "batch_runner"):
            vars(parts).pop(part, None)
        yield Diagnosis("store", "repaired", repair)
    if not parts.settings.store and (warning := unsafe_store_warning(parts.state / "store")):
        yield Diagnosis("store", "problem", warning)
    if not parts.server_url:
        yield from examined("store", lambda: f"{len(parts.policies.all())} policy versions.")


def _check_goal(parts: LabParts) -> str:
    if parts.settings.goal is None:
        return "There is none, so this lab only studies episodes."
    if parts.server_url:
        return parts.context.goal().sentence
    return parts.context.next_campaign(new=False, seed=None).goal.sentence
