"""The contract check for a game plug-in: `python -m filmroom.contract NAME`, or `check_game`."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from filmroom.analysis.validity import Check
from filmroom.errors import InputError, describe
from filmroom.lab import Lab
from filmroom.plugin.flat_game import FlatGame
from filmroom.plugin.protocol import EpisodeEvidence, Game
from filmroom.plugin.registry import load_game
from filmroom.plugin.setup import GameSetup
from filmroom.warehouse.schemas import table_schemas

__all__ = ["Check", "check_game"]

_HEAVY = ("duckdb", "matplotlib", "numba", "pyarrow", "scipy")
_NEEDED_TABLES = ("traces", "trace_counts", "trace_events")
_JUNK = (b"", b"\x00\xff" * 40, b'{"no": "replay"}', b"\x1f\x8b\x08 cut short")


class _BrokenError(Exception):
    """A promise that the plug-in does not keep."""


def check_game(name: str) -> list[Check]:
    """Checks an installed plug-in, and plays four episodes in a scratch lab of its own.

    Nothing is raised: each check has a `name`, whether it `passed`, and a `detail`. In a test:

        assert [check for check in check_game("my-game") if not check.passed] == []
    """
    loads = _checked("loads", partial(_loads, name))
    if not loads.passed:
        return [loads]
    steps = {
        "opens_cheaply": _opens_cheaply,
        "tables": _tables,
        "configs": _configs,
        "bad_input": _bad_input,
        "plays": _plays,
    }
    return [loads, *(_checked(key, partial(step, load_game(name))) for key, step in steps.items())]


def _checked(name: str, step: Callable[[], str]) -> Check:
    try:
        return Check(name, True, step())
    except _BrokenError as broken:
        return Check(name, False, str(broken))
    except Exception as error:
        return Check(name, False, describe(error))


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise _BrokenError(otherwise)


def _loads(name: str) -> str:
    game = load_game(name)
    missing = _missing(game, Game) or _missing(game.setup, GameSetup)
    _require(not missing, f"It lacks {', '.join(missing)}. `GenericGame` has them all.")
    _require(game.name == name, f"Its name is {game.name!r}, and its entry point's is {name!r}.")
    _require(pickle.loads(pickle.dumps(game)).name == name, "It does not survive pickling.")
    return "It has every member of `Game`, and pickles."


def _missing(part: object, protocol: type) -> list[str]:
    """The protocol's members that a part lacks. No property is evaluated."""
    members = [*protocol.__annotations__, *(key for key in vars(protocol) if key[0] != "_")]
    holders = [part, part.setup] if isinstance(part, FlatGame) else [part]
    return [key for key in members if not any(key in dir(holder) for holder in holders)]


def _opens_cheaply(game: Game) -> str:
    script = (
        "import sys; from filmroom.plugin.registry import load_game; load_game(sys.argv[1]); "
        "print(*(name for name in sys.argv[2:] if name in sys.modules))"
    )
    argv = [sys.executable, "-c", script, game.name, *_HEAVY]
    loaded = subprocess.run(argv, capture_output=True, text=True, check=True).stdout.strip()
    _require(not loaded, f"Opening it imports {loaded}. Import that inside its methods.")
    return "Opening it imports no heavy library."


def _tables(game: Game) -> str:
    schemas = table_schemas(game)
    missing = [name for name in _NEEDED_TABLES if name not in schemas]
    _require(not missing, f"Its schemas lack {', '.join(missing)}, which verdicts read.")
    for name, schema in schemas.items():
        _require(name.isidentifier(), f"{name!r} cannot name a table.")
        twice = {column for column in schema.names if schema.names.count(column) > 1}
        _require(not twice, f"{name} already has the column {', '.join(sorted(twice))}.")
    return f"It has {len(schemas)} tables."


def _configs(game: Game) -> str:
    variants = game.setup.variants(None)
    _require(variants, "It has no variant.")
    for name, config in variants.items():
        counts = game.setup.role_counts(config)
        _require(set(counts) <= {*game.roles, ""}, f"{name} assigns a role that is not in `roles`.")
        seats = sum(counts.values())
        _require(
            len(game.setup.pinned_roles(config)) == seats, f"`pinned_roles` is not {seats} long."
        )
    for role in game.roles:
        _require(game.role_named(role) == role, f"`role_named` does not know {role!r}.")
    return f"Its variants can be seated: {', '.join(variants)}."


def _bad_input(game: Game) -> str:
    def reconstruct(replay: bytes) -> object:
        return game.reconstruct(EpisodeEvidence(replay=replay, results={"scores": [1, 0]}))

    reader = game.replay_reader
    for junk in _JUNK:
        is_taken = reader and reader.is_replay(junk)
        _require(not is_taken, f"`is_replay` takes {junk[:20]!r} for a replay.")
        for method in (game.replay_digest, *([reader.verify] if reader else []), reconstruct):
            try:
                with suppress(InputError):
                    answer = method(junk)
                    _require(getattr(answer, "status", None) != "verified", "It verified junk.")
            except _BrokenError:
                raise
            except Exception as error:
                raise _BrokenError(
                    f"Given a damaged replay, `{method.__name__}` must raise InputError, "
                    f"not {describe(error)}"
                ) from None
    return "Damaged replays raise InputError, or are left out."


def _plays(game: Game) -> str:
    with (
        tempfile.TemporaryDirectory(prefix="filmroom-contract-") as scratch,
        Lab.init(Path(scratch) / "lab", game=game.name) as lab,
    ):
        for _ in range(2):
            lab.run_eval("champion", episodes=2, seed=1, trace=1)
        episodes = lab.sql(
            """
            SELECT any_value(e.block) AS block, any_value(e.invalid_reason) AS invalid,
                any_value(e.warnings) AS warnings, any_value(e.config_digest) AS config,
                list(score ORDER BY slot) AS scores, count(*) FILTER (win IS NULL) AS unjudged
            FROM episodes e JOIN seats USING (episode_id) GROUP BY episode_id
            """
        ).to_pylist()
        _require(len(episodes) == 4, f"Of 4 episodes, {len(episodes)} could be imported.")
        for episode in episodes:
            _require(not episode["invalid"], f"An episode is invalid: {episode['invalid']}.")
            _require(not episode["warnings"], f"Importing an episode warned: {episode['warnings']}")
            _require(not episode["unjudged"], "`reconstruct` left a seat without `win`.")
        configs = {episode["config"] for episode in episodes}
        _require(len(configs) == 1, "`config_digest` differs between episodes of one eval.")
        outcomes = {(episode["block"], *episode["scores"]) for episode in episodes}
        repeats = game.setup.launch() is None or game.setup.takes_seed
        _require(len(outcomes) == 2 or not repeats, "The same seed gave different scores.")
        lab.survey(metrics=["all"])
    return "Its starter lab plays, imports, and reads every metric."


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0].startswith("-"):
        print("Checks an installed game plug-in. Example: python -m filmroom.contract my-game")
        return 0 if arguments in (["-h"], ["--help"]) else 2
    checks = check_game(arguments[0])
    for check in checks:
        print(f"{'ok' if check.passed else 'FAILED':7}{check.name}: {check.detail}")
    return int(not all(check.passed for check in checks))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
