"""Finding episodes in the folders that Coworld's tools and competitors' scripts leave behind."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from filmroom._util.files import parse_json
from filmroom._util.files.archives import open_archive
from filmroom._util.files.compression import inflate_if_compressed
from filmroom.errors import InputError
from filmroom.warehouse import sources
from filmroom.warehouse.json_tables import JSON_SUFFIXES
from filmroom.warehouse.seat_tables import TABLE_SUFFIXES, looks_like_seat_table
from filmroom.warehouse.sources import EPISODE_ID, File, SeatTable, Skipped, Source

Found = Source | SeatTable | Skipped

_PLAIN_NAMES = {
    "episode.json": sources.ROW,
    "episode_request.json": sources.ROW,
    "config.json": sources.CONFIG,
    "player_status.json": sources.STATUS,
    "error_info.json": sources.ERROR,
    "events.json": sources.EVENTS,
    "game.log": sources.GAME_LOG,
    "game.stdout.log": sources.GAME_LOG,
}
_SEAT_FILE = re.compile(
    r"(?:policy_(?:agent|artifact)_|.*_slot|[0-9a-f-]{36}\.)(\d{1,4})(?:_v\d+)?\.(log|zip)"
)
_OWN_FOLDERS = ("logs", "artifacts", "policy-logs")
_MAKE_AN_EPISODE = (sources.ROW, sources.RESULTS, sources.REPLAY, sources.ERROR)
_PREFIXED = re.compile(rf"({EPISODE_ID}?)(?:\.(replay)|-(game\.log|policy_\w+\.\w+))")
_NAME_A_FOLDER = (sources.ROW, sources.RESULTS, sources.ERROR)
_START_BYTES = 4096
_TABLE_WORDS = (rb'"episode[ _]?(request[ _]?)?(id)?"', rb'"(slot|seat|position)"', rb'"policy')
_REPLAY_SUFFIXES = (".bitreplay", ".replay")


def stored_name(filename: str) -> str | None:
    """The name that the lab keeps a file under, or None if it is no evidence."""
    name = filename.lower().removesuffix(".gz")
    if seat := _SEAT_FILE.fullmatch(name):
        return (sources.log_name if seat[2] == "log" else sources.artifact_name)(seat[1])
    if re.fullmatch(r"results(\.json|\.bin)?", name):
        return sources.RESULTS
    if re.fullmatch(r"replay(\.json|\.bin|\.zip|\.bitreplay)?(\.z)?", name):
        return sources.REPLAY
    return _PLAIN_NAMES.get(name)


def find(paths: Iterable[Path], is_replay: Callable[[bytes], bool]) -> Iterator[Found]:
    """Everything importable at or under these paths, in a fixed order."""
    named = list(paths)
    # Naming one of an episode's files stands for its folder. A replay alone is only a replay.
    folders = {p.parent for p in named if stored_name(p.name) in _NAME_A_FOLDER and p.is_file()}
    unread = set(folders)
    for path in named:
        if path.parent in folders and (stored_name(path.name) or path.name in _OWN_FOLDERS):
            if path.parent in unread:
                unread.remove(path.parent)
                yield from _named_episode(path.parent, is_replay)
        elif path.parent in folders and path.is_file() and not _is_table(path):
            continue  # a shell's `*` names it, and it is read or passed over with the folder
        elif path.is_dir():
            found = list(_in_folder(path, is_replay, set()))
            yield from found or [Skipped(str(path), "No episode, replay or seat table is in it.")]
        elif not path.exists():
            yield Skipped(str(path), "There is no such file or folder.")
        elif path.name.lower().endswith((*TABLE_SUFFIXES, *JSON_SUFFIXES)) and not (
            stored_name(path.name) or _starts_as_replay(path, is_replay)
        ):
            yield SeatTable(path)
        else:
            yield _bundle(path) or _loose(path) or Source(path, files={sources.REPLAY: File(path)})


def _named_episode(folder: Path, is_replay: Callable[[bytes], bool]) -> Iterator[Found]:
    """The episode in a folder, and the replays and bundles beside it."""
    found = _in_folder(
        folder.resolve() if not folder.name else folder, is_replay, set(), deep=False
    )
    return (one for one in found if not isinstance(one, SeatTable))


def _in_folder(
    folder: Path, is_replay: Callable[[bytes], bool], seen: set[Path], deep: bool = True
) -> Iterator[Found]:
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
        files = [entry for entry in entries if entry.is_file()]
        if downloaded := _downloads(folder):
            yield from downloaded
            return
        episode = _episode_folder(folder, files)
        others = [path for path in files if not (episode and stored_name(path.name))]
        found = [one for path in others if (one := _file(path, is_replay))]
    except OSError as error:
        yield Skipped(str(folder), f"Cannot read {error.filename}: {error.strerror}.")
        return
    bare = [one for one in found if isinstance(one, Source) and list(one.files) == [sources.REPLAY]]
    if episode and sources.REPLAY not in episode.files and len(bare) == 1:
        episode.files |= bare[0].files
        found.remove(bare[0])
    _add_listed_rosters(folder, found)
    yield from [episode, *found] if episode else found
    for entry in entries:
        if deep and entry.is_dir() and not (episode and entry.name in _OWN_FOLDERS):
            yield from _in_folder(entry, is_replay, seen)


def _episode_folder(folder: Path, files: list[Path]) -> Source | None:
    named = re.fullmatch(EPISODE_ID, folder.name)
    source = Source(folder, folder.name if named else None)
    inside = [path for name in _OWN_FOLDERS for path in sorted((folder / name).glob("*"))]
    for path in (*files, *inside):
        name = stored_name(path.name)
        # Where both are there, the request says who sat where and the recorded episode does not.
        if name and (name not in source.files or path.name == "episode_request.json"):
            source.files[name] = File(path)
    return source if any(name in source.files for name in _MAKE_AN_EPISODE) else None


def _file(path: Path, is_replay: Callable[[bytes], bool]) -> Found | None:
    """What a file is, met while walking a folder. Unrelated files are passed over."""
    if found := _loose(path) or _bundle(path):
        return found
    if _is_table(path):
        return SeatTable(path)
    replay = path.suffix.lower() in _REPLAY_SUFFIXES or _starts_as_replay(path, is_replay)
    return Source(path, files={sources.REPLAY: File(path)}) if replay else None


def _starts_as_replay(path: Path, is_replay: Callable[[bytes], bool]) -> bool:
    with path.open("rb") as file:
        return is_replay(file.read(_START_BYTES))


def _is_table(path: Path) -> bool:
    """Whether a file is a seat table. JSON is parsed only if it begins with a table's words."""
    if path.name.lower().endswith(JSON_SUFFIXES):
        with path.open("rb") as file, suppress(InputError):
            start = inflate_if_compressed(file.read(_START_BYTES), path.name).replace(b"\0", b"")
            has_words = all(re.search(words, start.lower()) for words in _TABLE_WORDS)
            return has_words and looks_like_seat_table(path)
        return False
    return path.name.lower().endswith(TABLE_SUFFIXES) and looks_like_seat_table(path)


def _loose(path: Path) -> Source | None:
    """A file named after its episode, as `episode-logs -d` and `replays -o` write them."""
    if (named := _PREFIXED.fullmatch(path.name)) and (name := stored_name(named[2] or named[3])):
        return Source(path, named[1], {name: File(path)})
    return None


def _add_listed_rosters(folder: Path, found: list[Found]) -> None:
    """`replays -o` lists the version id in each seat, which is better than nothing."""
    with suppress(InputError, TypeError, KeyError):
        index = parse_json(File(folder / "index.json").read(), "index.json") if found else []
        listed = {entry["episode_request_id"]: entry["policy_version_ids"] for entry in index}
        for one in found:
            if isinstance(one, Source) and one.episode_id in listed:
                one.row = {"id": one.episode_id, "policy_version_ids": listed[one.episode_id]}


def _bundle(path: Path) -> Source | Skipped | None:
    if path.suffix.lower() != ".zip":
        return None
    try:
        with open_archive(path) as archive:
            members = archive.namelist()
        manifest = (
            parse_json(File(path, "manifest.json").read(), path)
            if "manifest.json" in members
            else {}
        )
    except InputError as error:
        return Skipped(str(path), str(error))
    listed = manifest.get("files") if isinstance(manifest, dict) else None
    if not isinstance(listed, dict):
        return None
    names = {member: stored_name(member.rpartition("/")[2]) for member in members}
    for key in ("results", "replay", "events", "error_info"):
        if isinstance(listed.get(key), str):
            names[listed[key]] = stored_name(f"{key}.json")
    if isinstance(logs := listed.get("player_logs"), dict):
        names |= {str(at): stored_name(f"policy_agent_{slot}.log") for slot, at in logs.items()}
    files = {
        name: File(path, member) for member, name in names.items() if name and member in members
    }
    return Source(
        path, sources.platform_id(manifest.get("ereq_id") or manifest.get("episode_id")), files
    )


def _checked_id(value: object) -> str | None:
    return value if isinstance(value, str) and re.fullmatch(EPISODE_ID, value) else None


def _downloads(folder: Path) -> list[Source]:
    """The episodes of an `xp-request download` folder. One whose files never came is kept too."""
    if not (folder / "manifest.jsonl").is_file():
        return []
    lines = (folder / "manifest.jsonl").read_bytes().splitlines()
    # After a crash a file can have its own receipt and no line in the manifest.
    own = [path.read_bytes() for path in sorted(folder.glob("*/download.json"))]
    receipts: dict[str, dict[str, Any]] = {}
    for receipt in _objects([*own, *lines]):
        if not _checked_id(receipt.get("episode_request_id")):
            continue
        if receipt.get("state") == "completed" or str(receipt.get("artifact_id")) not in receipts:
            receipts[str(receipt.get("artifact_id"))] = receipt
    episodes: dict[str, Source] = {}
    for receipt in receipts.values():
        episode_id = receipt["episode_request_id"]
        source = episodes.setdefault(episode_id, Source(folder / episode_id, episode_id))
        path, name = (
            (folder / str(receipt.get("path"))).resolve(),
            stored_name(str(receipt.get("filename"))),
        )
        if name and receipt.get("state") == "completed" and path.is_relative_to(folder.resolve()):
            source.files[name] = File(path)
    # filmroom's own downloads come with an index that says who sat where.
    index = folder / "evidence-index.jsonl"
    for row in _objects(index.read_bytes().splitlines() if index.is_file() else ()):
        if source_of_row := episodes.get(str(row.get("id"))):
            source_of_row.row = {key: value for key, value in row.items() if key != "files"}
    return list(episodes.values())


def _objects(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """The lines that are JSON objects. A kill can leave the last one torn."""
    for line in lines:
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(line), dict):
                yield found
