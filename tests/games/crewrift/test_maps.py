import hashlib
import shutil
import struct
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from filmroom import FilmroomError, InputError
from filmroom.games.crewrift.config import GameConfig
from filmroom.games.crewrift.maps import library
from filmroom.games.crewrift.maps.aseprite import parse_masks
from filmroom.games.crewrift.maps.resources import parse_resources


def digest(mask):
    return hashlib.sha256(mask.astype(np.uint8).tobytes()).hexdigest()


def test_croatoan_has_its_published_check_values(shared):
    found = library.load_map("croatoan")
    board = found.board[0]
    assert digest(found.walk).startswith("4cd46f5dd37f069a")
    assert digest(found.wall).startswith("05b9e2bcf5223ea0")
    assert (found.home, found.button[1:], len(found.tasks), len(found.vents)) == (
        (137, 342),
        (123, 325, 28, 34),
        41,
        11,
    )
    assert board["steps_from_start"][:5].tolist() == [136, 110, 148, 118, 44]
    assert board["deck"][:6].tolist() == [34, 33, 32, 29, 30, 35]


def test_lantern_is_connected_and_never_changes():
    """Stored replays verify only on the geometry that they were played on."""
    found = library.load_map("lantern")
    assert found.board[0]["steps_from_start"].max() < 2000
    assert all(found.walk[area.centre[::-1]] for area in (*found.tasks, *found.vents))
    layout = repr((found.rooms, found.tasks, found.vents)) + digest(found.walk)
    assert hashlib.sha256(layout.encode()).hexdigest()[:16] == "ebb74f4a1cf12b76"


@pytest.fixture
def mirror(shared, tmp_path, monkeypatch):
    """A loopback stand-in for the game's repository, which the library now downloads from."""
    served = shutil.copytree(
        shared / "crewrift" / "map", tmp_path / "served", copy_function=shutil.copyfile
    )
    served.chmod(0o755)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setattr(library, "_SOURCE", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.delenv(library.DATA_VARIABLE)
        yield served
        server.shutdown()


def test_the_league_map_is_downloaded_once_and_mended_if_the_copy_rots(mirror, tmp_path):
    assert len(library.load_map("croatoan").tasks) == 41
    cached = tmp_path / "cache/filmroom/crewrift/croatoan.resources"
    cached.write_text("rot")
    (mirror / "croatoan.aseprite").unlink()
    library.fetch_league_map.cache_clear()
    library.load_map("croatoan")
    assert cached.read_bytes() == (mirror / "croatoan.resources").read_bytes()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda p: p.write_text("x"), "wrong checksum"), (lambda p: p.unlink(), "404")],
)
def test_a_bad_download_is_refused_with_the_remedy(mirror, tmp_path, spoil, cause):
    spoil(mirror / "croatoan.aseprite")
    with pytest.raises(FilmroomError, match=f"{cause}.*FILMROOM_CREWRIFT_DATA"):
        library.load_map("croatoan")
    assert not list(tmp_path.glob("cache/**/*.aseprite"))


def test_a_checkout_of_the_game_serves_as_the_folder(shared, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(shared / "crewrift" / "map")
    monkeypatch.setenv(library.DATA_VARIABLE, str(tmp_path))
    assert library.load_map("croatoan").rooms[0].name == "Bridge"


@pytest.mark.parametrize(
    "path", ["", "data/croatoan.resources", "/etc/croatoan.resources", "..\\croatoan"]
)
def test_a_map_path_is_only_a_name(path):
    assert GameConfig.parse({"mapPath": path}).map_name == "croatoan"


def test_only_whole_coloured_blocks_count():
    block = "left: 1px; \n TOP: 2px\nwidth: 3px\nheight: 4px\n"
    text = f"/* tasks */\n{block}/* Task */\n{block}border: 1px solid #aabbcc\n/* Hall */\n{block}"
    rooms, tasks, vents = parse_resources(text + f"/* vent2 */\n{block}background: rgb(1,2,3)")
    assert (rooms, [task[1:] for task in tasks], len(vents)) == ((), [(1, 2, 3, 4)], 1)
    with pytest.raises(InputError, match=r"Line 2.*pixels"):
        parse_resources("/* Hall */\nleft: 1.5em")


def test_an_indexed_picture_takes_alpha_from_its_palette():
    def chunk(kind, body):
        return struct.pack("<IH", len(body) + 6, kind) + body

    palette = struct.pack("<III8x", 3, 0, 2) + b"".join(
        struct.pack("<H4B", 0, 9, 9, 9, a) for a in (255, 0, 255)
    )
    cel = struct.pack("<HhhBH7xHH", 1, -1, 5, 255, 0, 5, 1) + bytes([2, 0, 1, 2, 3])
    header = struct.pack("<4x5H", 0xA5E0, 1, 1235, 659, 8).ljust(128, b"\0")
    data = (
        header
        + struct.pack("<IHH4xI", 0, 0xF1FA, 2, 0)
        + chunk(0x2019, palette)
        + chunk(0x2005, cel)
    )
    walk, wall = parse_masks(data)
    assert (np.argwhere(walk).tolist(), wall.any()) == ([[5, 2]], False)
    with pytest.raises(InputError, match="cannot be read"):
        parse_masks(data[:-3])
