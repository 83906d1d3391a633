"""One scripted game whose every fact is known, and hand-written traces to lay over it.

Everyone stands on the bridge. Purple kills red, and blue reports the body 300 ticks later. In the
meeting blue speaks twice in a row and votes for green, pink never votes, and green, orange,
yellow and purple eject cyan. Purple then kills blue, and the time runs out.
"""

import io
import json
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

from tests.support import episode_row, play, policy, write_episode

RED, BLUE, GREEN, PINK, ORANGE, YELLOW, PURPLE, CYAN = range(8)
RED_DIES, VOTING, BLUE_VOTES, TALLY, BLUE_DIES, GAME_OVER = 412, 800, 871, 1200, 1372, 1656

_PLAYER = policy("""
    def start(self):
        self.met, self.lines, self.body_seen_at = False, 0, None

    def play(self, view):
        if self.slot == 6:
            victim = 1 if self.met else 0
            if victim in [player.slot for player in view.players]:
                self.mode = "hunt"
                return Kill(victim, witnesses=8)
            self.mode = "lie_low"
        elif self.slot == 1 and view.bodies and not self.met:
            self.body_seen_at = self.body_seen_at or view.tick
            if view.tick >= self.body_seen_at + 300:
                self.mode = "report_body"
                return Report(0)
        else:
            self.mode = "standing" if view.alive else "ghost"
        return Wait(24)

    def meet(self, meeting):
        self.met = True
        if self.slot == 1 and self.lines < 2:
            self.lines += 1
            return Say(f"line {self.lines}")
        if self.slot == 3 or meeting.ticks_open < 60:
            return Wait(10)
        return Vote({1: 2, 2: 7, 4: 7, 5: 7, 6: 7}.get(self.slot))
""")


def scripted_game(seed=1):
    roles = ["crew"] * 6 + ["imposter"] * 2
    config = {"killCooldownTicks": 100, "voteTimerTicks": 400, "maxTicks": 800}
    return play([_PLAYER] * 8, seed=seed, roles=roles, traced=True, **config)


def with_trace(parent, game, name, slot, artifact):
    """The game as a new episode, in which only `slot` left an artifact, as the policy `name:v1`."""
    row = episode_row([f"{name}:v1" if seat == slot else "extra:v1" for seat in range(8)])
    played = replace(game, artifacts={slot: artifact}, log_endings={})
    return write_episode(parent, row, played=played)


def _zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return archive.getvalue()


def jsonl(*events):
    """An artifact of the JSONL lineage, from `(server tick, event, data)`."""
    lines = (
        json.dumps({"kind": "trace", "tick": tick, "event": f"domain.{event}", "data": data})
        for tick, event, data in events
    )
    manifest = json.dumps({"schema_version": 1, "files": ["telemetry.jsonl"]})
    return _zipped({"manifest.json": manifest, "telemetry.jsonl": "\n".join(lines)})


def doctored(artifact, sql, **summary):
    """An artifact of the SQLite lineage, after some SQL has changed it."""
    with (
        zipfile.ZipFile(io.BytesIO(artifact)) as zipped,
        closing(sqlite3.connect(":memory:")) as db,
    ):
        db.deserialize(zipped.read("trace.db"))
        db.executescript(sql)
        described = json.loads(zipped.read("summary.json")) | summary
        return _zipped({"trace.db": db.serialize(), "summary.json": json.dumps(described)})


def ranking(**chances):
    return {"ranking": [{"color": colour, "p": p} for colour, p in chances.items()]}


def phases(shift=0, until=GAME_OVER):
    """The game's true changes of phase, as a policy would log them."""
    true = [(312, "Playing"), (VOTING, "Voting"), (TALLY, "VoteResult"), (1272, "Playing")]
    return [
        (tick + shift, "phase_change", {"from": "earlier", "to": phase})
        for tick, phase in [*true, (GAME_OVER, "GameOver")]
        if tick <= until
    ]
