"""A player of darts. $SKILL is what it throws, and $HABIT makes it misbehave."""

import json
import os
import socket
import sys
import time
from urllib.parse import unquote, urlparse

ENV = os.environ
HABIT, SKILL = ENV.get("HABIT", ""), ENV.get("SKILL", "1.0")
address = urlparse(ENV["COWORLD_PLAYER_WS_URL"])
aimed = json.dumps({"kind": "trace", "tick": 1, "name": f"knob.skill={SKILL}", "data": {"n": 1}})
print("pid", os.getpid(), "joining", address.geturl(), "luck", ENV["FILMROOM_SEED"])

if "spawns" in HABIT:
    for leaves_the_group in (False, True):
        if not (child := os.fork()):
            if leaves_the_group:
                os.setsid()
            __import__("signal").signal(15, lambda *_: None)
            time.sleep(999)
        print("pid", child)
if HABIT == "loads":
    with socket.create_server(("127.0.0.1", int(sys.argv[1]))) as own, own.accept()[0] as asker:
        game = urlparse(ENV["COWORLD_PLAYER_START_URL"])
        print("game was up:", socket.socket().connect_ex((game.hostname, game.port)) == 0)
        asker.recv(999)
        asker.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    while socket.socket().connect_ex((game.hostname, game.port)):
        time.sleep(0.02)
if HABIT == "fails to load":
    raise ImportError("no such module")
time.sleep(999 * (HABIT == "never connects"))

stream = socket.create_connection((address.hostname, address.port)).makefile("rwb", 0)
stream.write(f"GET {address.path}?{address.query} HTTP/1.1\r\n\r\n".encode())
assert stream.readline() == b"throw\n"
stream.write(f"{SKILL}\n".encode())
if HABIT == "is killed":
    os.kill(os.getpid(), 9)
if HABIT in ("raises", "leaves"):
    sys.exit(HABIT == "raises")
assert stream.readline() == b"over\n"
if HABIT == "uploads":
    import zipfile

    upload = unquote(urlparse(ENV["COWORLD_PLAYER_ARTIFACT_UPLOAD_URL"]).path)
    time.sleep(0.2)
    with zipfile.ZipFile(upload, "w") as artifact:
        artifact.writestr("telemetry.jsonl", aimed + "\n")
else:
    print(aimed)
while HABIT == "reconnects":
    with socket.create_connection((address.hostname, address.port)) as again:
        again.sendall(f"GET {address.path}?{address.query} HTTP/1.1\r\n\r\n".encode())
    time.sleep(0.25)
time.sleep(999 * (HABIT == "lingers"))
sys.exit(HABIT == "raises at the end")
