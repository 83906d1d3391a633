"""Loading a policy from a folder on disk, with modules that no other seat shares.

The folder is imported as a package, and the plain name of each module at its top is an alias.
Those modules are in `sys.modules` only while the policy's own code runs. So `importlib` and
`pickle` find them as usual, and another policy may use the same names.

An exported player carries this module, so it imports only the standard library and `base`.
"""

import ast
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar

from filmroom.games.crewrift.policy.base import Policy

PACKAGE = "filmroom_policy"
_CALLED = [name for name, _ in inspect.getmembers(Policy, inspect.isfunction)]


def load_folder(folder: Path, entry: str) -> type[Policy]:
    """Returns the policy in the file `entry` of a folder. Each call runs the folder's code afresh.

    The policy's methods may import the folder's modules. Call them from one thread at a time.
    """
    modules = _Modules(folder.absolute())
    policy = policy_in(modules.within(import_module)(f"{PACKAGE}.{entry.removesuffix('.py')}"))
    for name in {"__init__", *_CALLED}:
        setattr(policy, name, modules.within(getattr(policy, name)))
    return policy


def policy_in(module: ModuleType) -> type[Policy]:
    """Returns the last `Policy` that a module defines, or else that it imports from its folder."""
    found = [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Policy)
        and value.__module__.partition(".")[0] == PACKAGE
    ]
    if not found:
        raise TypeError("it defines no subclass of filmroom.games.crewrift.policy.Policy")
    return ([value for value in found if value.__module__ == module.__name__] or found)[-1]


class _Modules:
    """The modules of one loaded policy, and the finder that imports them."""

    _active: ClassVar["_Modules | None"] = None

    def __init__(self, folder: Path) -> None:
        self._folder, self._prefix = folder, f"{folder}{os.sep}"
        tops = {path.relative_to(folder).parts[0] for path in folder.rglob("*.py")}
        siblings = {name.removesuffix(".py") for name in tops}
        self._clashes = frozenset(siblings & {*sys.stdlib_module_names, "filmroom"})
        self._aliased = siblings - self._clashes
        self._names = {PACKAGE, *self._aliased}
        self._modules: dict[str, ModuleType] = {}
        self._displaced: dict[str, ModuleType] = {}
        self._path, self._outer_path = sys.path.copy(), sys.path

    def within(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps a function, so that these modules can be imported while it runs."""

        @wraps(function)
        def wrapped(*arguments: Any, **keywords: Any) -> Any:
            if _Modules._active is self:
                return function(*arguments, **keywords)
            try:
                self._enter()
                return function(*arguments, **keywords)
            finally:
                self._leave()

        return wrapped

    def _enter(self) -> None:
        if _Modules._active:  # a policy that never finished loading
            _Modules._active._leave()
        self._displaced = self._take()
        _Modules._active = self
        sys.modules.update(self._modules)
        sys.meta_path.insert(0, self)
        self._outer_path, sys.path = sys.path, self._path

    def _leave(self) -> None:
        if _Modules._active is self:
            self._path, sys.path = sys.path, self._outer_path
            sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]
            self._modules = self._take()
            sys.modules.update(self._displaced)
            _Modules._active = None

    def _take(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self._names & sys.modules.keys()}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Finds the folder's modules, also where the policy has added to `sys.path`."""
        spec: ModuleSpec | None
        if name.partition(".")[0] in self._aliased:
            spec = ModuleSpec(name, _Alias())
        elif name == PACKAGE:
            start = self._folder / "__init__.py"
            spec = spec_from_file_location(name, start) if start.is_file() else None
            spec = spec or ModuleSpec(name, None)
            spec.submodule_search_locations = [str(self._folder)]
        else:
            spec = PathFinder.find_spec(name, path)
            places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
            if not any(os.path.abspath(place).startswith(self._prefix) for place in places):  # noqa: PTH100
                return None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceLoader(name, spec.loader.path, self._clashes)
        self._names.add(name)
        return spec


class _Alias(Loader):
    """Gives a module of the package under its plain name."""

    def create_module(self, spec: ModuleSpec) -> None:
        # Here, since a circular import during `exec_module` would get the empty placeholder.
        import_module(f"{PACKAGE}.{spec.name}")

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = sys.modules[f"{PACKAGE}.{module.__name__}"]


class _SourceLoader(SourceFileLoader):
    """Keeps compiled code in memory, and so writes nothing into the folder."""

    def __init__(self, name: str, path: str, clashes: frozenset[str]) -> None:
        super().__init__(name, path)
        self._clashes = clashes

    def get_code(self, fullname: str) -> CodeType:
        return _compiled(Path(self.path).read_text("utf-8-sig"), self.path, self._clashes)


@lru_cache(maxsize=1024)
def _compiled(source: str, path: str, clashes: frozenset[str]) -> CodeType:
    tree = ast.parse(source, path)
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom) and not node.level:
            names = [node.module or ""]
        if unclear := clashes.intersection(name.partition(".")[0] for name in names):
            raise ImportError(
                f"{Path(path).name} imports {min(unclear)}, which names both a module of the "
                "policy and one that it cannot replace. Rename the policy's own."
            )
    return compile(tree, path, "exec", dont_inherit=True)
