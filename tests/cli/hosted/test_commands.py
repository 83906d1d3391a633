"""The commands against a server, faults included."""

import io
import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer.main

from filmroom.cli import hosted
from filmroom.cli.hosted.bulk import Include
from filmroom.cli.hosted.connection import choose_server
from filmroom.evidence.index import EPISODES_NAME, PAGE_NAME
from filmroom.platform.local import working
from filmroom.platform.remote import RetryPolicy
from filmroom.platform.remote import platform as remote_platform
from filmroom.wire.artifacts import CATEGORIES
from tests.platform import proxy as faults
from tests.platform.proxy import ALWAYS, respond
from tests.platform.toy import body, plans, played


@pytest.fixture(autouse=True)
def _no_back_off(monkeypatch):
    monkeypatch.setattr(remote_platform, "RetryPolicy", lambda: RetryPolicy(first_pause_seconds=0))


def test_every_commands_help_shows_an_example(filmroom):
    def leaves(command, *path):
        for name, inner in getattr(command, "commands", {}).items():
            yield from leaves(inner, *path, name)
        if not hasattr(command, "commands"):
            yield path

    paths = list(leaves(typer.main.get_command(hosted.app)))
    assert len(paths) == 16
    for path in paths:
        assert f"filmroom {' '.join(path)}" in filmroom(*path, "--help").out.split("Example:")[1]
    assert tuple(Include) == CATEGORIES


def test_the_command_modules_import_nothing_heavy():
    script = "import sys, filmroom.cli.hosted; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"pydantic", "httpx2", "sqlalchemy", "fastapi", "yaml"} & set(loaded.split())


def test_outside_a_lab_the_default_address_is_softmax():
    context = SimpleNamespace(find_root=lambda: SimpleNamespace(params={}))
    assert choose_server(context, None, None) == "https://softmax.com/api"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_create_reads_a_body_however_it_was_saved(filmroom, server, encoding):
    Path("b é.json").write_text(json.dumps(body(title="é"), ensure_ascii=False), encoding)
    made = filmroom(
        "xp-request", "create", "b é.json", "--description", "D", "--json", *server
    ).json
    assert (made["title"], made["description"], made["episode_count"]) == ("é", "D", 2)


def test_create_list_get_and_cancel_print_text_as_text(filmroom, server, local, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", SimpleNamespace(buffer=io.BytesIO(json.dumps(body()).encode()))
    )
    created = filmroom("xp-request", "create", "-", "--title", "[red]\x1b[2J\nx", *server)
    [batch] = local.batches().entries
    cancelled = filmroom("xp-request", "cancel", batch.id, *server)
    for ran in (created, cancelled, filmroom("xp-request", "list", "--mine", *server)):
        assert ran.code == 0 and batch.id in ran.out and r"[red]\x1b[2J\nx" in ran.out
    assert "Status: cancelled" in filmroom("xp-request", "get", batch.id, *server).out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("xp-request create nothing.json", 2, "Cannot read nothing.json"),
        ("xp-request get xreq_a", 1, "There is no batch xreq_a"),
        ("xp-request episodes xreq_a ereq_a", 2, "never both"),
        ("xp-request episodes xreq_a --json --jsonl", 2, "not both"),
        ("xp-request watch ereq_a", 2, "Only batches"),
        ("xp-request watch xreq_a", 2, "--reset"),
        ("xp-request watch xreq_a --until evidence", 2, "needs --include"),
        ("xp-request download xreq_a --include replay -d platform/store.db", 2, "Cannot make"),
        ("episodes", 2, "exactly one of"),
        ("episodes --policy mine --round round_1", 2, "exactly one of"),
        ("episodes --policy theirs", 1, "You have no policy"),
        ("episode-logs {episode} --game --artifact", 2, "--game or --artifact"),
        ("episode-logs {episode} -o x", 2, "--agent N"),
        ("episode-logs {episode} --agent 1", 1, "Only its owner"),
        ("episode-logs {episode} --agent 1 --mine", 1, "Your seats in this episode: 0"),
        ("episode-logs {episode} --agent 1 --mine -d x", 2, "Your seats in this episode: 0"),
        ("replay-open {episode}", 1, "no static replay viewer for toy"),
    ],
)
def test_an_error_is_a_line_or_two_on_stderr(filmroom, server, local, command, code, cause):
    ran = filmroom(*command.format(episode=played(local, 1).episodes[0].id).split(), *server)
    assert (ran.code, ran.out) == (code, "")
    assert cause in ran.err and len(ran.err.splitlines()) <= 2


@pytest.mark.parametrize("fault", [faults.reset, respond(200, b"<html>"), respond(500)])
def test_a_lasting_fault_is_one_line(filmroom, server, proxy, fault):
    proxy.on("/", fault, ALWAYS)
    ran = filmroom("xp-request", "watch", "xreq_a", *server)
    assert (ran.code, ran.err.count("\n")) == (1, 1) and "Gave up on" in ran.err


@pytest.mark.slow
def test_a_title_prints_in_a_locale_that_lacks_its_letters(execute, server, local, monkeypatch):
    local.submit(plans(1), title="Café")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert execute("filmroom", "xp-request", "list", *server).out.endswith("Caf\xe9\n")


def test_without_a_token_nothing_is_sent(filmroom, proxy):
    ran = filmroom("xp-request", "list", "--server", proxy.url)
    assert (ran.code, proxy.seen) == (1, []) and "token save" in ran.err


def test_a_bad_id_does_not_cut_the_list_short(filmroom, server, local):
    batch = local.submit(plans(450))
    ran = filmroom("xp-request", "episodes", batch.id, "xreq_bad", "--jsonl", *server)
    assert [len(json.loads(line)["entries"]) for line in ran.out.splitlines()] == [200, 200, 50]
    assert (ran.code, ran.err) == (2, "Unavailable selectors: xreq_bad\n")


def test_a_stalled_feed_ends_at_the_time_out(filmroom, server, proxy, local):
    proxy.on("cursor=", faults.stall)
    batch = local.submit(plans(1))
    ran = filmroom("xp-request", "watch", batch.id, "--timeout", 1, "--checkpoint", "w", *server)
    assert ran.code == 3 and "same checkpoint" in ran.err
    local.work()
    ran = filmroom("xp-request", "watch", batch.id, "--checkpoint", "w", *server)
    assert (ran.code, ran.out) == (0, f"{local.batch(batch.id).episodes[0].id} completed\n")


def test_an_expired_cursor_stops_a_watch_until_reset(filmroom, server, proxy, local):
    watch = ("xp-request", "watch", played(local, 1).id, "--checkpoint", "w", *server)
    proxy.on("cursor=", respond(410), ALWAYS)
    codes = [filmroom(*watch, *more).code for more in ((), (), (), ("--reset",))]
    assert codes == [0, 2, 2, 0]


def test_a_failed_episode_shows_its_error_and_a_good_one_its_scores(filmroom, server, local):
    good, bad = (played(local, 1, config={"fail": fail}).episodes[0] for fail in (False, True))
    shown = filmroom("episodes", good.id, *server).out
    assert "   1  theirs:v1      2" in shown and f"/{good.id}/replay\n" in shown
    shown = filmroom("episodes", bad.id, *server).out
    assert "Error type: player_error\nError: It [b]broke\nSeat at fault: 1\n" in shown
    listed = filmroom("episodes", "-p", "mine", "--with-replay", *server).out
    assert good.id in listed and bad.id not in listed


def test_episode_logs_prints_only_the_log_and_never_overwrites_unasked(filmroom, server, local):
    episode = played(local, 1).episodes[0].id
    logs = ("episode-logs", episode, *server)
    assert filmroom(*logs, "--agent", 0, "--mine") == (0, "secret of mine:v1\n", "")
    assert "policy_agent_0.log policy_artifact_0.zip" in filmroom(*logs, "--list").out
    assert [filmroom(*logs, "--artifact", "--agent", 0).code for _ in range(2)] == [0, 1]
    assert Path(f"{episode}-policy_agent_0.zip").read_text() == "zip secret of mine:v1"
    assert filmroom(*logs, "--game", "-o", "deep/game.txt").code == 0
    assert Path("deep/game.txt").read_text() == "game with seed 0\n"


@pytest.mark.slow
def test_download_takes_many_ids_and_can_watch_and_unpack(filmroom, server, local):
    ids = [local.submit(plans(1)).id for _ in range(52)]
    download = ("xp-request", "download", *ids, "--include", "results", "-d", "d", *server)
    ran = filmroom(*download)
    assert ran.code == 2 and "52 pending" in ran.err
    assert filmroom(*download, "--watch", "--timeout", 1).code == 3
    with working(local):
        ran = filmroom(*download, "--watch", "--unpack")
    assert (ran.code, ran.err) == (0, "")
    assert ran.out.startswith("Download receipts: d/manifest.jsonl\nIndex: d/evidence-index.html\n")
    assert len(list(Path("d/episodes").glob("*/results.json"))) == 52


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_in_mid_download_loses_nothing(filmroom, spawn, server, proxy, local, ending):
    batch = played(local, 8, config={"padding": 999_992})
    proxy.on("/storage/", faults.cut_at(0.9, then=faults.stall), after=5)
    download = ("xp-request", "download", batch.id, "--include", "replay", "-d", "d", *server)
    with spawn("filmroom", *download, "--concurrency", 1) as process:
        while len(proxy.requests("/storage/")) < 6 or not any(
            path.stat().st_size > 800_000 for path in Path("d/.partial").iterdir()
        ):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=50)[1]
    assert len(Path("d/manifest.jsonl").read_text().splitlines()) == 5

    assert filmroom(*download, "--concurrency", 1).code == 0
    resumed, *rest = proxy.requests("/storage/")[6:]
    assert int(resumed.headers["range"][6:-1]) > 800_000 and len(rest) == 2
    left = {path.name for path in Path("d").rglob("*") if path.is_file()} - {".lock"}
    assert left == {"replay", "download.json", "manifest.jsonl", EPISODES_NAME, PAGE_NAME}


def on_a_terminal(spawn, stream, *arguments):
    ours, theirs = pty.openpty()
    with spawn("filmroom", *arguments, **{stream: theirs}):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


@pytest.mark.slow
def test_a_terminal_gets_progress_and_no_control_codes_from_a_log(
    spawn, server, proxy, local, monkeypatch
):
    monkeypatch.setenv("TERM", "xterm")
    batch = played(local, 3)
    download = ("xp-request", "download", batch.id, "--include", "replay", "-d", "d", *server)
    assert "3/3" in on_a_terminal(spawn, "stderr", *download)
    proxy.on("/artifacts/logs", respond(200, b"\x1b[31mred\x1b]0;title\x07"))
    shown = on_a_terminal(spawn, "stdout", "episode-logs", batch.episodes[0].id, "--game", *server)
    assert shown.startswith("\x1b[31mred" + r"\x1b]0;title\x07")
