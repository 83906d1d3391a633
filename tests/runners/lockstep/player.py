"""A small Sprite v1 player. It wanders, strikes, accuses and votes. $HABIT makes it misbehave."""

import asyncio
import hashlib
import json
import os
import random
import struct
import sys
import time
import zipfile
from pathlib import Path
from urllib.parse import unquote, urlparse

import websockets

STRIKES = True
UNUSED = 3
HABITS = os.environ.get("HABIT", "").split(",")
UP, DOWN, LEFT, RIGHT, A = 1, 2, 4, 8, 32
SIZES = {2: 12, 3: 3, 4: 1, 5: 6, 6: 4}

print("started", os.getpid())
if "seeds at import" in HABITS:
    random.seed(5)
if "reads its address unseen" in HABITS:
    ADDRESS = os.environ._data[b"COWORLD_PLAYER_WS_URL"].decode()


def slow_table(size) -> list:
    began = time.process_time()
    while time.process_time() < began + float(os.environ.get("SLOW", 0)):
        pass
    print("made the table")
    return list(range(size))


def read(frame):
    """The labels that a frame defines, and the sprite of each object that it places."""
    labels, objects, at = {}, {}, 0
    while at < len(frame):
        if frame[at] == 1:
            sprite, size = struct.unpack_from("<H4xI", frame, at + 1)
            [length] = struct.unpack_from("<H", frame, at + 11 + size)
            labels[sprite] = frame[at + 13 + size : (at := at + 13 + size + length)].decode()
            continue
        if frame[at] == 2:
            thing, sprite = struct.unpack_from("<H7xH", frame, at + 1)
            objects[thing] = sprite
        at += SIZES[frame[at]]
    return labels, objects


class Player:
    def __init__(self):
        self.luck = random.Random(int(os.environ["FILMROOM_SEED"]))
        if "unseeded" in HABITS or "seeds at import" in HABITS:
            self.luck = random
        self.held = self.heading = self.tick = 0
        self.has_spoken, self.events, self.digest = False, [], hashlib.sha256()
        self.role = None

    def note(self, name, **data):
        event = {"kind": "trace", "tick": self.tick, "name": f"domain.{name}", "data": data}
        self.events.append(json.dumps(event))

    def answer(self, frame):
        self.digest.update(frame)
        labels, objects = read(frame)
        self.tick, said, keys = int(labels[5016].split()[1]), [], 0
        if self.tick == 1:
            slow_table(3)
        if 1 in objects:
            if self.role is None:
                self.role = "imposter" if 10004 in objects else "crewmate"
                self.note("role_resolved", role=self.role)
            if self.tick % 16 == 0:
                self.heading = self.luck.choice([UP, DOWN, LEFT, RIGHT]) * ("still" not in HABITS)
            keys, self.has_spoken = self.heading, False
            if STRIKES and objects.get(5008) == 5000:
                keys |= A & ~self.held
                self.note("struck")
        elif 10002 in objects and "abstains" not in HABITS:
            if not self.has_spoken:
                line = os.environ.get("LINE", "blue sus").encode()
                said, self.has_spoken = [b"\x81" + struct.pack("<H", len(line)) + line], True
            keys = (A if objects[10000] == 5012 else UP) * (self.tick % 8 == 0)
        if "draws" in HABITS and self.tick % 3:
            dot = struct.pack("<BHhhhBH", 2, 9 + self.tick % 3, 1, 2, 3, 0, 7)
            said.append(b"\x86" + struct.pack("<I", len(dot)) + dot)
        if keys != self.held:
            said, self.held = [*said, bytes([0x84, keys])], keys
        return said + [b"\x85"] * ("ready" in HABITS)


async def misbehave(socket):
    print("about to misbehave")
    if "dies" in HABITS:
        raise ZeroDivisionError("oops")
    if "hangs" in HABITS:
        time.sleep(999)
    if "hangs up" in HABITS:
        await socket.close()
        await asyncio.sleep(999)
    while "floods" in HABITS:
        await socket.send(b"\x84\x00")
    while "floods its log" in HABITS:
        print("x" * 2**20)
    if "sends too much" in HABITS:
        await socket.send(bytes(70_000))


async def is_refused(address):
    try:
        await websockets.connect(address)
    except websockets.InvalidStatus as refusal:
        return refusal.response.status_code


async def play(address):
    player = Player()
    if "tries other seats" in HABITS:
        wrong = [address + "0", address.replace("slot=", "slot=1"), address + "&name=Somebody"]
        print("refused with", [await is_refused(each) for each in wrong])
    async with websockets.connect(address, max_size=None) as socket:
        async for frame in socket:
            if "thinks aside" in HABITS:
                await asyncio.to_thread(time.sleep, float(os.environ.get("THINKING", 0.002)))
            if "dawdles" in HABITS:
                time.sleep(random.random() * 0.002)
            for message in player.answer(frame):
                await socket.send(message)
            if player.tick == 50:
                await misbehave(socket)
            if "leaves at game over" in HABITS and 9700 in read(frame)[1]:
                sys.exit(3)
    print(
        "closed with", socket.close_code, "after", player.tick, "frames", player.digest.hexdigest()
    )
    upload = unquote(urlparse(os.environ["COWORLD_PLAYER_ARTIFACT_UPLOAD_URL"]).path)
    with zipfile.ZipFile(upload, "w") as artifact:
        artifact.writestr("telemetry.jsonl", "\n".join(player.events) + "\n")
    while "keeps reconnecting" in HABITS:
        await is_refused(address)
        await asyncio.sleep(0.2)


def main():
    address = globals().get("ADDRESS") or os.environ["COWORLD_PLAYER_WS_URL"]
    print("pid", os.getpid(), "joining", address)
    print("environment", json.dumps(sorted(os.environ)), os.environ.get("SHARED_SECRET"))
    if "remembers" in HABITS:
        print("has played before:", Path("memory").exists())
        Path("memory").touch()
    if "spawns" in HABITS:
        if not (child := os.fork()):
            os.setsid()
            time.sleep(999)
        print("pid", child)
    time.sleep(999 * ("never connects" in HABITS))
    asyncio.run(play(address))


if __name__ == "__main__":
    main()
