"""A player's variables and constants as knobs, each with a default and values to try."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filmroom.errors import InputError
from filmroom.games.crewrift.league_player import name_patterns
from filmroom.games.crewrift.league_player.comments import comment_at, comment_on
from filmroom.games.crewrift.league_player.entry_point import PlayerCheckout
from filmroom.games.crewrift.league_player.evaluation import UnknownError
from filmroom.games.crewrift.league_player.variables import Variable
from filmroom.wire.constants import PythonFile, value_of

_SPELLINGS = (("0", "1"), ("false", "true"), ("off", "on"), ("no", "yes"), ("", "1"))
_PROBE = "7"
Number = int | float


@dataclass
class PlayerSetting:
    """A knob for the policy's file.

    Attributes:
        keys: Its keys in that file.
        is_certain: Whether setting it to its default is known to change nothing.
        replaces: The constants that hold its default, as their module's path and their name.
    """

    name: str
    keys: dict[str, Any]
    is_certain: bool = False
    replaces: set[tuple[Path, str]] = field(default_factory=set)


def switch_of(variable: Variable, environment: Mapping[str, str]) -> tuple[str, str, str] | None:
    """How off, on and the present state are spelled, if the variable is a switch."""
    now = variable.effect(environment)
    if now and all(isinstance(value, bool) for value in now):
        for off, on in _SPELLINGS:
            effects = [variable.effect(environment, word) for word in (off, on)]
            if effects.count(now) == 1 and _is_known(effects[0] + effects[1]):
                return off, on, (off, on)[effects.index(now)]
    return None


def variable_settings(
    variables: list[Variable], environment: Mapping[str, str]
) -> list[PlayerSetting]:
    """Returns a knob for each variable, except one that is a second name for another."""
    kept: list[Variable] = []
    for variable in sorted(variables, key=lambda variable: variable.name not in environment):
        if variable.name in environment or not any(_are_same(variable, other) for other in kept):
            kept.append(variable)
    names = _short_names([variable.name for variable in kept])
    settings = []
    for variable in filter(kept.__contains__, variables):
        keys = _switch(variable, environment) or _number(variable, environment)
        setting = PlayerSetting(names[variable.name], {"variable": variable.name})
        setting.is_certain = bool(keys) and variable.is_followed
        setting.keys |= keys or _guess(variable, environment)
        if setting.is_certain and (use := variable.simplest_use()):
            setting.replaces = use.evaluate({})[1].constants
        setting.keys["about"] = comment_on(variable)
        settings.append(setting)
    return settings


def constant_settings(
    player: PlayerCheckout, others: list[PlayerSetting], notes: list[str]
) -> list[PlayerSetting]:
    """Returns a knob for each upper-case number or switch, named unlike any of `others`."""
    taken = {setting.name for setting in others}
    settings = []
    for path, module in player.modules.items():
        place = player.relative(path)
        if not name_patterns.is_about_play(re.sub("(?i)coworld", "", place)):
            continue
        try:
            source = PythonFile(module.data, place)
        except InputError as error:
            notes.append(f"{error} Its constants are not listed.")
            continue
        for name, found in source.constants().items():
            if (
                found.value is None
                or isinstance(found.value, str)
                or found.literal.lower().startswith(("0x", "0b"))  # a code, and not an amount
                or not (name.rpartition(".")[2].isupper() and name_patterns.is_about_play(name))
                or any(
                    (path, name) in other.replaces and other.keys["default"] == found.value
                    for other in others
                )
            ):
                continue
            keys: dict[str, Any] = {"constant": f"{place}:{name}"}
            if not isinstance(found.value, bool):
                keys["low"], keys["high"] = _range(name, found.value)
            keys["about"] = comment_at(source.lines, found.line)
            knob = next(free for free in _knob_names(name, path) if free not in taken)
            taken.add(knob)
            settings.append(PlayerSetting(knob, keys))
    return settings


def _knob_names(constant: str, path: Path) -> Iterator[str]:
    name = re.sub(r"\W", "_", constant.lower()).strip("_")
    yield name if name.isidentifier() else f"_{name}"
    name = re.sub(r"^(?=\d)|\W", "_", f"{path.stem.strip('_').lower()}_{name}")
    yield name
    yield from (f"{name}_{number}" for number in range(2, 10_000))


def _short_names(variables: list[str]) -> dict[str, str]:
    """Without the prefix that most of them share, where that leaves a name of its own."""
    prefixes = [name.partition("_")[0] + "_" for name in variables]
    common = max(prefixes, key=prefixes.count, default="")
    is_shared = prefixes.count(common) > max(2, len(variables) / 2)
    names: dict[str, str] = {}
    for name in variables:
        short = name.removeprefix(common if is_shared else "")
        short = (short if short.isidentifier() and short not in variables else name).lower()
        names[name] = short + "_" * [*names.values()].count(short)
    return names


def _are_same(one: Variable, other: Variable) -> bool:
    """Whether the two are read together, and setting either does the same."""
    return (
        [id(use) for use in one.uses] == [id(use) for use in other.uses]
        and any(one.effect({}, value) != one.effect({}) for value in ("0", "1", _PROBE))
        and all(one.effect({}, value) == other.effect({}, value) for value in ("0", "1", _PROBE))
    )


def _is_known(effect: list[Any]) -> bool:
    return not any(isinstance(value, UnknownError) for value in effect)


def _switch(variable: Variable, environment: Mapping[str, str]) -> dict[str, Any] | None:
    if not (switch := switch_of(variable, environment)):
        return None
    off, on, now = switch
    if (off, on) == _SPELLINGS[0]:
        return {"default": now == on}
    return {"default": now, "choices": [off, on]}


def _number(variable: Variable, environment: Mapping[str, str]) -> dict[str, Any] | None:
    probed = (r.evaluate({**environment, variable.name: _PROBE})[1] for r in variable.uses)
    kinds = {kind for done in probed for text, kind in done.converted if text == _PROBE}
    if not kinds:
        return None
    kind: Callable[[Any], Number] = int if int in kinds else float
    now = variable.effect(environment)
    # The default is among the values that were met, and the one that changes nothing.
    met = [seen for r in variable.uses for seen in r.evaluate(environment)[1].seen]
    numbers = (kind(n) for n in map(_as_number, (*now, *met)) if n is not None)
    default = next((n for n in numbers if variable.effect(environment, str(n)) == now), None)
    if default is None:
        return None

    def reachable(end: Number) -> Number:
        """The player may clamp a value, or fall back on its default."""
        for share in (1, 0.9, 0.5):
            value = kind(round(default + (end - default) * share, 6))
            effect = variable.effect(environment, str(value))
            if _is_known(effect) and effect != now:
                between = sorted((default, value))
                inner = [n for n in map(_as_number, effect) if n is not None]
                return next(
                    (
                        kind(n)
                        for n in inner
                        if between[0] <= n <= between[1]
                        and variable.effect(environment, str(kind(n))) == effect
                    ),
                    value,
                )
        return default

    low, high = map(reachable, _range(variable.name, default))
    return {"default": default, "low": low, "high": high} if low < high else None


def _guess(variable: Variable, environment: Mapping[str, str]) -> dict[str, Any]:
    """Returns a best guess at a knob's keys, for the user to correct."""
    candidates = (environment.get(variable.name), variable.fallback, *variable.effect(environment))
    default = next((value for value in candidates if isinstance(value, int | float | str)), "")
    if isinstance(default, bool):
        return {"default": default}
    if (number := _as_number(default)) is None:
        return {"default": str(default), "choices": [str(default)]}
    low, high = _range(variable.name, number)
    return {"default": number, "low": low, "high": high}


def _as_number(value: Any) -> Number | None:
    if isinstance(value, str) and re.fullmatch(r"-?[\d.e-]{1,20}", value):
        value = value_of(value)
    with suppress(OverflowError):
        if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
            return value
    return None


def _range(name: str, default: Number) -> tuple[Number, Number]:
    """From a third to three times the default, which keeps a divisor away from 0."""
    if default < 0:
        low, high = _range("", -default)
        return -high, -low
    if isinstance(default, int):
        if default == 0:
            return 0, 120 if name_patterns.TICKS.search(name) else 10
        return default // 3, default * 3
    if default == 0 or (default <= 1 and name_patterns.PROBABILITY.search(name)):
        return 0.0, 1.0
    low, high = (float(f"{end:.2g}") for end in (default / 3, min(default * 3, 1e308)))
    # A fraction may be a probability whatever its name.
    return 0.0 if name_patterns.WEIGHT.search(name) else low, min(
        high, 1.0
    ) if default < 1 else high
