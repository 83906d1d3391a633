"""A team server with Softmax's quirks, and stand-ins for the tools that upload to it.

The server, its store and its routes are the real ones. Its games are drawn from known chances,
and `docker` and `coworld upload-policy` are scripts, since no image can be built here.
"""

import json
import os
import random
import shlex
import threading
from contextlib import ExitStack, closing

from filmroom.platform.local import HostedGame, LocalPlatform, working
from filmroom.platform.remote import save_token
from filmroom.server import Host, ServerSettings
from filmroom.wire.jobs import EpisodeOutcome, PolicyBuild
from tests.platform.proxy import Proxy
from tests.support import GAME, results

RIVALS = [f"rival-{letter}" for letter in "abcdefghi"]

_IMAGE = "# an uploaded image"
_DOCKER = """#!/bin/sh
printf '%s\\0' docker "$@" >> {folder}/calls; echo >> {folder}/calls
case "$*" in
*" -") cat > {folder}/Dockerfile;;
*--file*) cp "$7" {folder}/built && (cd "$8" && find . -type f) > {folder}/context;;
esac
"""
_COWORLD = """#!/bin/sh
printf '%s\\0' coworld "$@" >> {folder}/calls; echo >> {folder}/calls
[ "$1" = upload-policy ] || exit 0
echo "$@"
printf '%s %s' "$FILMROOM_NAME" "$FILMROOM_KNOBS" > {folder}/asked
cat {folder}/answered
"""


class Chances:
    """A runner. `chance(knobs)` is the tested seat's chance to win, and rivals have even odds.

    `tamper(job, folder)` may add files, and may return another outcome.
    """

    def __init__(self):
        self.chance = lambda knobs: 0.4
        self.tamper = lambda job, folder: None
        self.luck = random.Random(1)

    def run(self, jobs):
        for index, (job, folder) in enumerate(jobs):
            roles = [seat["role"] for seat in job.config["slots"]]
            own = next((n for n, s in enumerate(job.seats) if s.build.source == _IMAGE), None)
            chance = 0.5 if own is None else self.chance(job.seats[own].build.knobs)
            side = roles[own or 0]
            winner = side if self.luck.random() < chance else min({"crew", "imposter"} - {side})
            filed = results([n for n, role in enumerate(roles) if role == "imposter"], winner)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "results.json").write_text(json.dumps(filed))
            yield index, self.tamper(job, folder) or EpisodeOutcome(scores=filed["scores"])


class Softmax(ExitStack):
    """Nine rivals of bob's, and a token saved for ann. Clients reach it through `proxy`."""

    def __init__(self, folder, monkeypatch, variant="crewrift-prime", play=True, **settings):
        super().__init__()
        variants = GAME.setup.variants("croatoan")
        game = HostedGame("crewrift", "1", {variant: variants[variant]} | variants, lambda _: 8)
        self.games, self.folder = Chances(), folder
        self.platform = self.enter_context(closing(LocalPlatform(folder, game, self.games)))
        for name in RIVALS:
            self.platform.add_policy(name, PolicyBuild(source=f"# {name}"), "bob")
        chosen = ServerSettings(requests_per_minute=10**6, **settings)
        self.host = self.enter_context(Host(self.platform, chosen))
        self.proxy = self.enter_context(Proxy(self.host.url))
        self.url = self.proxy.url
        if play:
            self.enter_context(working(self.platform))
        monkeypatch.setenv("SOFTMAX_CONFIG_DIR", str(folder / "credentials"))
        save_token(self.url, self.platform.tokens.create("ann"))
        self._install_tools(monkeypatch)

    def _install_tools(self, monkeypatch):
        (tools := self.folder / "bin").mkdir()
        for name, text in (("docker", _DOCKER), ("coworld", _COWORLD)):
            (tools / name).write_text(text.format(folder=shlex.quote(str(self.folder))))
            (tools / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
        asked, answered = self.folder / "asked", self.folder / "answered"
        os.mkfifo(asked)
        os.mkfifo(answered)

        def take_uploads():
            while request := asked.read_text():
                name, _, knobs = request.partition(" ")
                build = PolicyBuild(source=_IMAGE, knobs=json.loads(knobs))
                try:
                    label = self.platform.add_policy(name, build, "ann").label
                except Exception as error:
                    label = error
                answered.write_text(f"Upload complete: {label}\n")

        threading.Thread(target=take_uploads, daemon=True).start()
        self.callback(asked.write_text, "")

    def calls(self, *start):
        """The words of each call of a tool that starts with these."""
        log = self.folder / "calls"
        lines = log.read_text().split("\0\n")[:-1] if log.exists() else []
        return [w for line in lines if (w := line.split("\0"))[: len(start)] == [*start]]

    def context(self):
        """The files that the latest image was built from."""
        return {line[2:] for line in (self.folder / "context").read_text().splitlines()}

    def batches(self):
        return self.platform.as_user("ann").batches(mine=True, limit=1000).entries

    def paid(self):
        return sum(batch.episode_count for batch in self.batches())

    def limit(self, name):
        """Makes a rival refuse other users' private batches."""
        self.platform.as_user("bob").set_owner_visible(name, True)

    def grant(self, weekly_credits):
        object.__setattr__(self.host.app.state.parts.settings, "weekly_credits", weekly_credits)
