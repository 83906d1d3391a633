"""A package of plug-ins that uses only filmroom's public imports. The tests install it."""

from functools import cached_property
from pathlib import Path

from filmroom.games.generic import GenericGame, Manifest
from filmroom.games.protocol import Viewer

HERE = Path(__file__).parent


def scene(tables):
    seats = tables.rows("SELECT slot, policy, score FROM seats ORDER BY slot")
    return {"seats": seats, "lastTick": 1}


class Darts(GenericGame):
    name = "darts"
    viewer = Viewer(HERE / "viewer", scene)

    def default_manifest(self):
        manifest = Manifest.read(HERE / "manifest.json")
        for program in (manifest.game.runnable, *manifest.player):
            program.run[-1] = str(HERE / program.run[-1])
        return manifest

    @cached_property
    def analysis(self):
        from .analysis import DartsAnalysis

        return DartsAnalysis()


class Careless(Darts):
    name = "careless"

    def schemas(self):
        return {"events": super().schemas()["events"]}

    def replay_events(self, replay):
        return [replay[999]]

    def variants(self, map_name):
        return {}


class Hollow:
    name = "hollow"

    def __init__(self, options):
        pass


class FirstRelease:
    """Has the members of the first release's `Game` and no others, and inherits nothing."""

    name = "first-release"

    def __init__(self, options):
        darts = Darts(options)
        members = """
            roles varied takes_seed version launch role_named is_replay replay_digest verify expand
            schemas reconstruct judge_seats metric_folder variants config_digest role_counts
            pinned_roles pin_roles starter_folder house_policies knobs warm_up play
        """
        vars(self).update({member: getattr(darts, member) for member in members.split()})
