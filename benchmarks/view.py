"""How quickly `filmroom view` answers in a lab of 20,000 episodes.

    python -m benchmarks.view FOLDER

It uses the 2,000 games that `benchmarks.growth` plays and keeps in FOLDER, and copies their rows
under new ids. The goals are 300 ms for a page of games, and a second from opening a reel in
Chromium to its first clip playing. Each is timed on its first request and on five more. It
needs Linux.
"""

import html
import json
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import httpx2
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from playwright.sync_api import Page, sync_playwright

from benchmarks.growth import PLAYED, play
from filmroom.warehouse.parts import read_index, seal

EPISODES = 20_000
LISTS = (
    "",
    "page=300",
    "policy=starter:v1&role=crew&outcome=lost&sort=score",
    "opponent=sleuth&sort=opponent",
    "metric=kill_latency&low=100&sort=metric",
    "sequence=A kills B, C reports B",
)
REELS = ("kill_latency&policy=starter:v1", "vote_precision&policy=starter:v2", "win_rate")
_RENAMED = ("episode_id", "block", "batch_id", "replay_digest")
_NOTE_PLAYING = 'addEventListener("message", ({ data }) => (window.playing ||= data.playing))'


def copy_part(part: Path, mark: int) -> str:
    (copy := part.with_name(uuid.uuid4().hex)).mkdir()
    for path in part.glob("*.parquet"):
        table = pq.read_table(path)
        for name in _RENAMED:
            if (place := table.schema.get_field_index(name)) >= 0:
                renamed = pc.binary_join_element_wise(table[name], str(mark), "-")
                table = table.set_column(place, name, renamed.cast(pa.string()))
        pq.write_table(table, copy / path.name, compression="zstd", store_schema=False)
    seal(copy, {f"{key}-{mark}": entry for key, entry in read_index(part).items()})
    return copy.name


def large_lab(folder: Path) -> Path:
    play(folder / "played")
    if not (lab := folder / "viewed").exists():
        draft = folder / "viewed.draft"
        unread = shutil.ignore_patterns("evidence", "store")
        shutil.copytree(folder / "played", draft, ignore=unread, dirs_exist_ok=True)
        catalog = draft / ".filmroom/warehouse/catalog.json"
        listing = json.loads(catalog.read_text())
        parts = [catalog.with_name("parts") / name for name in listing["parts"]]
        listing["parts"] += [copy_part(p, n) for n in range(1, EPISODES // PLAYED) for p in parts]
        catalog.write_text(json.dumps(listing))
        draft.rename(lab)
    return lab


class Stopwatch:
    """Gives the milliseconds that an action takes: elapsed, and of the server's CPU time."""

    def __init__(self, pid: int) -> None:
        self._stat = Path(f"/proc/{pid}/stat")

    def _now(self) -> tuple[float, float]:
        user, system = self._stat.read_text().rpartition(")")[2].split()[11:13]
        return time.perf_counter(), (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def once(self, action: Callable[[], object]) -> list[float]:
        before = self._now()
        action()
        return [1000 * (end - start) for start, end in zip(before, self._now(), strict=True)]

    def repeat(self, name: str, action: Callable[[], object]) -> None:
        first, *later = (self.once(action) for _ in range(6))
        show(name, *first, *map(median, zip(*later, strict=True)))


def show(name: str, *figures: float) -> None:
    print(f"{''.join(f'{each:>8.0f}' for each in figures):<32}  {name}", flush=True)


def start_reel(page: Page, address: str) -> None:
    page.goto(address, wait_until="commit")
    page.wait_for_function("window.playing")


def main(folder: Path) -> None:
    lab = large_lab(folder)
    catalog = lab / ".filmroom/warehouse/catalog.json"
    whole = json.loads(catalog.read_text())
    command = [sys.executable, "-m", "filmroom", "view", "--no-open-browser", "--lab", lab]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            client = httpx2.Client(base_url=url, timeout=600)

            def get(address: str) -> str:
                return client.get(address).raise_for_status().text

            watch = Stopwatch(server.pid)
            print("   first its CPU   later its CPU  (ms)")
            show("the first page after starting", *watch.once(partial(get, "/tests")))
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(bypass_csp=True)  # to wait for a script's value
                page.add_init_script(_NOTE_PLAYING)
                page.goto(f"{url}/tests")
                for query in LISTS:
                    watch.repeat(f"/games?{query}", partial(get, f"/games?{query}"))
                assert f"{EPISODES:,} games" in get("/games")
                for query in REELS:
                    address = f"/moments?metric={query}"
                    watch.repeat(f"{address}, playing", partial(start_reel, page, url + address))
                watch.repeat("/, to its last section", partial(get, "/"))
                address = html.unescape(re.findall(r'/moments\?pattern=[^"]*', get("/"))[0])
                watch.repeat(f"{address}, playing", partial(start_reel, page, url + address))

            def grown(count: int) -> list[float]:
                catalog.write_text(json.dumps(whole | {"parts": whole["parts"][:count]}))
                return watch.once(partial(get, "/games"))

            _, *times = (grown(len(whole["parts"]) - missing) for missing in range(5, -1, -1))
            show("/games, once a part has been added", *map(median, zip(*times, strict=True)))
        finally:
            server.terminate()
            catalog.write_text(json.dumps(whole))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
