"""The index of a download folder: each episode's and seat's files, as JSON lines and HTML."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from html import escape
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from filmroom._util.files import write_atomically
from filmroom.evidence.download import DownloadedFile
from filmroom.wire.artifacts import CATEGORIES, Category
from filmroom.wire.episodes import BulkEntry

# Not plain `index.html`: the download folder may be one that holds the user's own files.
EPISODES_NAME = "evidence-index.jsonl"
PAGE_NAME = "evidence-index.html"

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Downloaded evidence</title>
<style>
body {{ font: 14px system-ui, sans-serif; margin: 2rem; color-scheme: light dark }}
table {{ border-collapse: collapse }} tbody {{ border-top: 1px solid #8886 }}
th, td {{ padding: .2rem 1rem .2rem 0; text-align: left; vertical-align: top }}
tbody th {{ font: 13px monospace }} a {{ margin-right: .6rem }}
</style>
<h1>Downloaded evidence</h1>
<p><label>Policy <select id="policy"><option value="">all</option>{options}</select></label></p>
<table><thead><tr><th>Episode<th>Status<th>Seat<th>Policy<th>Score<th>Files</thead>
{episodes}
</table>
<script>
document.getElementById("policy").onchange = ({{ target: {{ value }} }}) => {{
  for (const row of document.querySelectorAll("tr[data-policy]"))
    row.hidden = value !== "" && row.dataset.policy !== value;
  for (const episode of document.querySelectorAll("tbody"))
    episode.hidden = value !== "" && !episode.querySelector("tr[data-policy]:not([hidden])");
}};
</script>
"""


class IndexedFile(BaseModel):
    """A downloaded file. `path` is relative to the download folder."""

    category: Category
    seat: int | None
    path: str
    encoding: str


class IndexedEpisode(BulkEntry):
    """One line of the index: an episode in the `results` view, and its files."""

    files: list[IndexedFile]


def write_index(
    directory: Path, entries: Iterable[BulkEntry], files: Iterable[DownloadedFile]
) -> Path:
    """Adds episodes and their files to the index of a folder that the caller has locked.

    Returns:
        The page to open in a browser.
    """
    for leftover in directory.glob(".evidence-index.*.tmp"):
        leftover.unlink()
    episodes = _read(directory / EPISODES_NAME)
    for entry in entries:
        earlier = episodes[entry.id].files if entry.id in episodes else []
        # The replay's address may be signed, and folders get shared.
        fields = dict(entry) | {"replay_url": None, "files": earlier}
        episodes[entry.id] = IndexedEpisode(**fields)
    for category, seat, receipt, _ in files:
        if receipt.path and (episode := episodes.get(receipt.episode_request_id)):
            new = IndexedFile(
                category=category, seat=seat, path=receipt.path, encoding=receipt.encoding
            )
            kept = [old for old in episode.files if _place(old) != _place(new)]
            episode.files = sorted([*kept, new], key=_place)
    lines = "".join(episode.model_dump_json() + "\n" for episode in episodes.values())
    write_atomically(directory / EPISODES_NAME, lines)
    labels = {seat.label for episode in episodes.values() for seat in episode.participants or ()}
    page = _PAGE.format(
        options="".join(f"<option>{escape(label)}</option>" for label in sorted(labels)),
        episodes="\n".join(f"<tbody>{''.join(_rows(each))}</tbody>" for each in episodes.values()),
    )
    write_atomically(directory / PAGE_NAME, page)
    return directory / PAGE_NAME


def _read(path: Path) -> dict[str, IndexedEpisode]:
    episodes = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValidationError):
            episode = IndexedEpisode.model_validate_json(line)
            episodes[episode.id] = episode
    return episodes


def _place(file: IndexedFile) -> tuple[int, int]:
    return CATEGORIES.index(file.category), file.seat or 0


def _rows(episode: IndexedEpisode) -> Iterator[str]:
    status = " ".join(filter(None, (episode.status, episode.error_type)))
    yield f"<tr><th>{escape(episode.id)}<td>{escape(status)}<td><td><td><td>{_links(episode, None)}"
    scores = episode.seat_scores
    for seat in episode.participants or ():
        score = scores.get(seat.position)
        label = escape(seat.label)
        yield (
            f'<tr data-policy="{label}"><td><td><td>{seat.position}<td>{label}'
            f"<td>{'' if score is None else f'{score:g}'}<td>{_links(episode, seat.position)}"
        )


def _links(episode: IndexedEpisode, seat: int | None) -> str:
    return "".join(
        f'<a href="./{quote(file.path)}">{escape(file.path.rpartition("/")[2])}</a>'
        for file in episode.files
        if file.seat == seat
    )
