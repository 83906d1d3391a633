"""Darts, a game by Coworld's contract that starts in milliseconds. Each seat names its skill.

A seat scores its skill plus the seed's luck. The config's `quirk` makes the game misbehave.
"""

import json
import os
import random
import socket
import sys
import threading
import time
from urllib.parse import parse_qs, unquote, urlparse


def local(uri):
    return unquote(urlparse(uri).path)


def write(uri, content):
    with open(local(uri), "w") as file:  # noqa: PTH123
        file.write(content if isinstance(content, str) else json.dumps(content))


def read(uri):
    with open(local(uri), "rb") as file:  # noqa: PTH123
        return file.read()


ENV = os.environ
CONFIG = json.loads(read(ENV["COGAME_CONFIG_URI"]))
QUIRK, SEATS = CONFIG.get("quirk"), len(CONFIG["tokens"])
skills, streams, thrown = {}, [], threading.Semaphore(0)


def answer(stream):
    address = urlparse(stream.readline().split()[1].decode())
    while stream.readline().strip():
        pass
    if address.path == "/healthz":
        stream.write(
            b"HTTP/1.1 503 No\r\n\r\n" if QUIRK == "unhealthy" else b"HTTP/1.1 200 OK\r\n\r\n"
        )
        stream.close()
        return
    query = {key: value[0] for key, value in parse_qs(address.query).items()}
    assert CONFIG["tokens"][int(query["slot"])] == query["token"]
    print("joined with", query["token"], flush=True)
    stream.write(b"throw\n")
    streams.append(stream)
    skills[int(query["slot"])] = float(stream.readline() or 0)
    thrown.release()


def serve(listener):
    while True:
        with listener.accept()[0] as connection:
            stream = connection.makefile("rwb", 0)
        threading.Thread(target=answer, args=[stream], daemon=True).start()


def host_players():
    seats = json.loads(read(ENV["COGAME_PLAYER_SEATS_URI"]))
    for seat in seats["seats"]:
        content = read(seat["file_uri"])
        skills[seat["slot"]] = len(content)
        write(seat["log_uri"], seat | {"schema": seats["schema"], "begins": content[:2].decode()})


def finish():
    luck = random.Random(CONFIG["seed"]) if "seed" in CONFIG else None
    noise = [luck.gauss(0, 1) if luck else 0.1 * slot for slot in range(SEATS)]
    scores = [skills.get(slot, 0) + noise[slot] for slot in range(SEATS)]
    results = {"scores": scores, "throws": [3] * SEATS}
    if "fault" in CONFIG:
        write(ENV["COGAME_PLAYER_FAILURE_URI"], CONFIG["fault"])
    if QUIRK != "no results":
        events = [{"tick": 1, "kind": "throw", "agent": n, "x": s} for n, s in enumerate(scores)]
        write(ENV["COGAME_EVENTS_URI"], events)
        write(ENV["COGAME_RESULTS_URI"], CONFIG.get("results", results))
        write(ENV["COGAME_SAVE_REPLAY_URI"], {"config": CONFIG, "scores": scores})


print("pid", os.getpid(), "port", ENV["COGAME_PORT"], flush=True)
if QUIRK == "dies at once":
    sys.exit("the board is missing")
listener = socket.create_server((ENV["COGAME_HOST"], int(ENV["COGAME_PORT"])))
threading.Thread(target=serve, args=[listener], daemon=True).start()
if "COGAME_PLAYER_SEATS_URI" in ENV:
    host_players()
else:
    patience = time.monotonic() + CONFIG.get("wait_seconds", 60)
    for _ in range(SEATS):
        thrown.acquire(timeout=max(patience - time.monotonic(), 0))
if QUIRK == "crashes":
    os._exit(3)
if QUIRK == "hangs up first":
    for stream in streams:
        stream.close()
time.sleep(999 if QUIRK == "hangs" else CONFIG.get("seconds", 0))
finish()
for stream in streams:
    try:
        stream.write(b"over\n")
    except (OSError, ValueError):
        continue
time.sleep(999 * (QUIRK == "keeps serving"))
