"""Noticing a built-in policy whose play depends on more than its version and its seed."""

import ast
import inspect
import os
import sys
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, Self, TypeVar

import numpy as np

from filmroom.runners.policy_caller import TimedPolicyCaller

_T = TypeVar("_T")
_PACKAGE = str(Path(__file__).parents[1])
_INSTALLED = (_PACKAGE, sys.prefix, sys.base_prefix, "/dev", "/proc", "/sys", "/usr", "/etc")
_COMPILED = (".pyc", ".nbi", ".nbc")
_LIBRARIES = sys.stdlib_module_names | {"numba", "numpy", "scipy"}
_MOST_ITEMS, _MOST_WARNINGS = 1000, 3
_watching: list["Watch"] = []

NO_REPEAT = (
    "played one seed in two ways, so its games cannot be matched or played again, and its tests "
    "need many more episodes. Take random numbers only from `self.rng`, and do not read the clock."
)
_State = dict[str, object]


class Watch:
    """A `PolicyCaller` that also notes the files each seat reads, and the modules it changes.

    Attributes:
        warnings: By slot. Each is a sentence to put after the policy's name.
    """

    def __init__(
        self, caller: TimedPolicyCaller, copies: Mapping[int, Path], new: Collection[int]
    ) -> None:
        """`copies` has each slot's stored files. Imports are watched only for the `new` slots."""
        self._caller, self._copies, self._unloaded = caller, copies, set(new)
        self._sources = {slot: copies[slot] for slot in new}
        self._before: dict[ModuleType, _State] = {}
        self.warnings = defaultdict[int, dict[str, None]](dict)

    def __enter__(self) -> Self:
        _install_audit_hook()
        _watching.append(self)
        for slot in self._sources:
            self._note_imports(slot)
        return self

    def __exit__(self, *_: object) -> None:
        _watching.remove(self)
        after = {module: _state_of(module) for module in self._before}
        for slot, source in self._sources.items():
            for module in _modules_in(source):
                self.note_file(slot, getattr(module, "__file__", None))
                before, now = self._before.get(module, {}), after.get(module, {})
                if changed := [key for key in now if now[key] != before.get(key)]:
                    self._warn(
                        slot,
                        f"keeps state in {min(changed)}, which it imports. Seats and games share "
                        "that state here, but would not in a league. Keep it on `self`.",
                    )

    @property
    def faults(self) -> Mapping[int, str]:
        return self._caller.faults

    @property
    def slot(self) -> int | None:
        return self._caller.slot

    def call(self, slot: int, action: Callable[..., _T], *arguments: Any) -> _T | None:
        """See `PolicyCaller.call`. A seat's first call loads its policy, and so its imports."""
        answer = self._caller.call(slot, action, *arguments)
        if slot in self._unloaded:
            self._unloaded.remove(slot)
            self._note_imports(slot)
        return answer

    def note_file(self, slot: int, path: object) -> None:
        if isinstance(path, str | bytes | os.PathLike) and not self._is_own(slot, path):
            name = Path(os.fsdecode(path)).absolute()
            is_installed = name.suffix in _COMPILED or any(
                name.is_relative_to(top) for top in _INSTALLED
            )
            with suppress(OSError):  # such as a name that is too long
                if not is_installed and name.is_file():
                    self._warn(
                        slot,
                        f"reads {name}, which is not part of its version. If that file changes, "
                        "one version will have played in two ways. Put it in the policy's folder, "
                        "and find it from `__file__`.",
                    )

    def refuse_writing(self, slot: int, path: object) -> None:
        """Raises `PermissionError` for a file of the seat's version, which other games read."""
        if self._is_own(slot, path) and "__pycache__" not in str(path):
            raise PermissionError(f"A version's files never change, so it cannot write {path}.")

    def _is_own(self, slot: int, path: object) -> bool:
        if slot not in self._copies or not isinstance(path, str | bytes | os.PathLike):
            return False
        return Path(os.path.abspath(os.fsdecode(path))).is_relative_to(self._copies[slot])  # noqa: PTH100

    def _note_imports(self, slot: int) -> None:
        for module in _modules_in(self._sources[slot]):
            if module not in self._before:
                self._before[module] = _state_of(module)

    def _warn(self, slot: int, text: str) -> None:
        if len(self.warnings[slot]) < _MOST_WARNINGS:
            self.warnings[slot][text] = None


@cache
def _install_audit_hook() -> None:
    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "sqlite3.connect") and _watching:
            is_written = event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT)
            if (slot := (watch := _watching[-1]).slot) is None:
                return
            if is_written or (event == "open" and arguments[2] & os.O_RDWR):
                watch.refuse_writing(slot, arguments[0])
            if not is_written:
                watch.note_file(slot, arguments[0])

    sys.addaudithook(on_event)


def _modules_in(source: Path) -> Iterator[ModuleType]:
    """The loaded modules that a policy's files import, at its top or in a function."""
    return filter(inspect.ismodule, map(sys.modules.get, _import_names(source)))


@lru_cache(maxsize=64)
def _import_names(source: Path) -> list[str]:
    names = []
    for path in sorted(source.rglob("*.py")):
        with suppress(SyntaxError, ValueError, RecursionError):  # which loading it reports
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.Import):
                    names += [alias.name for alias in node.names]
                elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                    names += [node.module, *(f"{node.module}.{each.name}" for each in node.names)]
    return [*dict.fromkeys(names)]


def _state_of(module: ModuleType) -> _State:
    """Returns a fingerprint of each attribute of a module or of its classes, by name.

    A library changes its own attributes, so only a new public one counts there.
    """
    name, values = module.__name__, _attributes(module)
    if name.partition(".")[0] in _LIBRARIES:
        state: _State = {f"{name}.{key}": True for key in values if not key.startswith("_")}
        return state | ({"os.environ": dict(os.environ)} if module is os else {})
    state = {f"{name}.{key}": _fingerprint(value, 2) for key, value in values.items()}
    for kind in filter(inspect.isclass, [*vars(module).values()]):
        if kind.__module__.partition(".")[0] not in _LIBRARIES:
            state |= {
                f"{kind.__name__}.{k}": _fingerprint(v, 2) for k, v in _attributes(kind).items()
            }
    return state


def _attributes(holder: object) -> dict[str, object]:
    """Returns the attributes that are data, and not functions, classes or modules."""
    return {
        key: value
        for key, value in vars(holder).items()
        if not (key.startswith("__") or callable(value) or inspect.ismodule(value))
    }


def _fingerprint(value: object, depth: int) -> object:
    if isinstance(value, int | float | str | None):
        return hash(value) if value == value else "nan"
    if isinstance(value, np.ndarray):
        return zlib.crc32(value.tobytes())
    if depth and isinstance(value, list | set | dict | deque | bytearray):
        items = islice(value.values() if isinstance(value, dict) else value, _MOST_ITEMS)
        return len(value), [_fingerprint(item, depth - 1) for item in items]
    is_own = type(value).__module__.partition(".")[0] not in sys.stdlib_module_names - {"types"}
    if depth and is_own and isinstance(fields := getattr(value, "__dict__", None), dict):
        return id(value), _fingerprint(fields, depth)
    return id(value)
