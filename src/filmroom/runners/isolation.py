"""Noticing a built-in policy whose play depends on more than its version and its seed."""

import inspect
import os
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, Self, TypeVar

from filmroom.runners.referee import SeatReferee

_T = TypeVar("_T")
_PACKAGE = str(Path(__file__).parents[1])
_INSTALLED = (_PACKAGE, sys.prefix, sys.base_prefix, "/dev", "/proc", "/sys", "/usr", "/etc")
_COMPILED = (".pyc", ".nbi", ".nbc")
_CONTAINERS = (list, set, dict, deque, bytearray)
_POLICY_MODULE = "filmroom_policy"
_MOST_ITEMS = 1000
_watching: list["Watch"] = []

NO_REPEAT = (
    "played one seed in two ways, so its games cannot be matched or played again, and its tests "
    "need many more episodes. Draw luck from `self.rng` alone, and do not read the clock."
)


class Watch:
    """A `Referee` that also notes the files that each seat reads, and what it leaves in imports.

    Attributes:
        warnings: By slot, sentences without their subject.
    """

    def __init__(self, referee: SeatReferee, slots: set[int]) -> None:
        """Imports are watched only for `slots`, as that takes time."""
        self._referee, self._unloaded = referee, set(slots)
        self._before: dict[int, tuple[list[object], dict[str, object]]] = {}
        self.warnings = defaultdict[int, dict[str, None]](dict)

    def __enter__(self) -> Self:
        _hear_opened_files()
        _watching.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        _watching.remove(self)
        for slot, (imports, before) in self._before.items():
            after = _state_of(imports)
            if changed := sorted(key for key in after if after[key] != before.get(key)):
                self._warn(
                    slot,
                    f"keeps state in {changed[0]}, which it imports, so that it passes between "
                    "seats and games as it cannot in a league. Keep it on `self`.",
                )

    @property
    def faults(self) -> Mapping[int, str]:
        return self._referee.faults

    def call(self, slot: int, action: Callable[..., _T], *arguments: Any) -> _T | None:
        """See `Referee.call`. A seat's first call loads its policy."""
        answer = self._referee.call(slot, action, *arguments)
        if slot in self._unloaded:
            self._unloaded.remove(slot)
            imports = [*_imports_of(sys.modules.get(_POLICY_MODULE))]
            self._before[slot] = imports, _state_of(imports)
            for module in imports:
                self._note_file(slot, getattr(module, "__file__", None), "imports")
        return answer

    def opened(self, path: object, flags: int) -> None:
        if (slot := self._referee.slot) is not None and not flags & (os.O_WRONLY | os.O_CREAT):
            is_source = str(path).endswith((".py", *_COMPILED))
            self._note_file(slot, None if is_source else path, "reads")

    def _note_file(self, slot: int, path: object, verb: str) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            name = Path(os.fsdecode(path)).absolute()
            if not any(map(name.is_relative_to, _INSTALLED)) and name.is_file():
                self._warn(
                    slot,
                    f"{verb} {name}, which is not part of its version. If that file changes, one "
                    "version will have played in two ways. Put its content in the policy's source.",
                )

    def _warn(self, slot: int, text: str) -> None:
        if len(self.warnings[slot]) < 3:
            self.warnings[slot][text] = None


@cache
def _hear_opened_files() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watching:
            _watching[-1].opened(arguments[0], arguments[2])

    sys.addaudithook(hear)


def _imports_of(policy: ModuleType | None) -> Iterator[object]:
    """The modules and classes that a policy's file names, and the modules that they come from."""
    for value in vars(policy).values() if policy else ():
        is_code = inspect.isclass(value) or inspect.isfunction(value)
        home = sys.modules.get(value.__module__) if is_code else value
        if inspect.isclass(value) and home is not policy and not _is_standard(home):
            yield value
        if inspect.ismodule(home) and home is not policy and not _is_standard(home):
            yield home
    # `from helper import board` names no module, so it is looked for among the user's own.
    named = (
        {id(value) for value in vars(policy).values() if isinstance(value, _CONTAINERS)}
        if policy
        else ()
    )
    for module in [*sys.modules.values()] if named else ():
        if module is not policy and inspect.ismodule(module) and not _is_standard(module):
            own = (v for key, v in [*vars(module).items()] if not key.startswith("__"))
            if any(id(value) in named for value in own):
                yield module


def _is_standard(module: object) -> bool:
    return getattr(module, "__name__", "").partition(".")[0] in sys.stdlib_module_names


def _state_of(imports: list[object]) -> dict[str, object]:
    """What would show a change in each attribute, by its dotted name. Code is not state."""
    state: dict[str, object] = {}
    for holder in imports:
        prefix = getattr(holder, "__name__", "")
        if inspect.ismodule(holder) and prefix.partition(".")[0] in ("filmroom", "numpy", "scipy"):
            values = {k: v for k, v in vars(holder).items() if not k.startswith("_")}
        else:
            values = {k: v for k, v in vars(holder).items() if not k.startswith("__")}
        for name, value in values.items():
            if not (callable(value) or inspect.ismodule(value)):
                state[f"{prefix}.{name}"] = _fingerprint(value, depth=2)
    return state


def _fingerprint(value: object, depth: int) -> object:
    if isinstance(value, int | float | str | None):
        return repr(value)
    if depth and isinstance(value, _CONTAINERS):
        items = islice(value.values() if isinstance(value, dict) else value, _MOST_ITEMS)
        return len(value), [_fingerprint(item, depth - 1) for item in items]
    if depth and isinstance(fields := getattr(value, "__dict__", None), dict):
        return id(value), _fingerprint(fields, depth)
    return id(value)
