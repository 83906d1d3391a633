"""Paint Arena as a `Game`."""

from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from filmroom._util.extras import check_extra
from filmroom._util.files import parse_json
from filmroom.errors import InputError
from filmroom.plugin.generic.game import GenericGame
from filmroom.plugin.generic.repeats import inflated
from filmroom.plugin.protocol import EpisodeEvidence, Reconstruction
from filmroom.plugin.streams import Event
from filmroom.policies.files import read_policy_file
from filmroom.wire.jobs import PolicyBuild
from filmroom.wire.manifest import Manifest

_HERE = Path(__file__).parent
_MANIFEST = "examples/paintarena/coworld_manifest_template.json"


class PaintArena(GenericGame):
    """The real game, from the `coworld` package. Its replay gives positions and stolen tiles."""

    name = "paintarena"
    deterministic = True

    def default_manifest(self) -> Manifest:
        for package in ("coworld", "websockets"):
            check_extra(package, "paintarena")
        found = find_spec("coworld")
        assert found and found.origin
        manifest = Manifest.read(Path(found.origin).parent / _MANIFEST)
        manifest.game.version = f"coworld-{version('coworld')}"
        for program in (manifest.game.runnable, *manifest.player):
            program.run = ["python", "-m", f"{__package__}.launch", program.run[-1]]
        return manifest

    def starter_folder(self) -> Path:
        self.launch()  # so that a missing extra is named before any file is written
        return _HERE / "starter"

    def house_policies(self) -> dict[str, PolicyBuild]:
        ours = {path.stem: read_policy_file(path) for path in sorted(_HERE.glob("house/*.toml"))}
        return super().house_policies() | ours

    def reconstruct(self, evidence: EpisodeEvidence) -> Reconstruction:
        """The replay holds the config and the results too, so it is enough by itself."""
        if evidence.replay and not (evidence.results and evidence.config):
            held = _document(evidence.replay)
            evidence = replace(
                evidence,
                results=evidence.results or held.get("results"),
                config=evidence.config or held.get("config"),
            )
        return super().reconstruct(evidence)

    def replay_events(self, replay: bytes) -> list[Event]:
        events, before = [], None
        try:
            for frame in parse_json(replay, "The replay")["frames"]:
                owners, tick = frame["tile_owners"], int(frame["tick"])
                for slot, (x, y) in enumerate(frame["positions"]):
                    events.append(Event(tick, "position", slot, {"x": x, "y": y}))
                    tile = y * frame["width"] + x
                    was = before[tile] if before else -1
                    if owners[tile] == slot != was:
                        details = {"x": x, "y": y} | ({"target": was} if was >= 0 else {})
                        events.append(Event(tick, "steal" if was >= 0 else "paint", slot, details))
                before = owners
        except (LookupError, TypeError, ValueError, OverflowError):
            raise InputError("The replay does not hold Paint Arena's frames.") from None
        return events

    def metric_folder(self) -> Path:
        return _HERE / "metrics"


def _document(replay: bytes) -> dict[str, dict[str, object]]:
    try:
        held = parse_json(inflated(replay), "The replay")
        if isinstance(held["results"]["scores"], list) and isinstance(held["config"], dict):
            return {key: held[key] for key in ("results", "config")}
    except (InputError, LookupError, TypeError):
        pass
    return {}
