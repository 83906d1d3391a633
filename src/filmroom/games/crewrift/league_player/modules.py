"""The player's own modules: those that its entry point imports, directly or not."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filmroom._util.files import read_bytes

_IMPORT = re.compile(r"^[ \t]*((?:from +[\w.]+ +)?import +(?:\([^)]*\)|[\w., *]+))", re.M)


@dataclass(eq=False)
class Module:
    """A Python file, and the folders that its imports are looked for in."""

    path: Path
    roots: Sequence[Path]

    @cached_property
    def data(self) -> bytes:
        return read_bytes(self.path)

    @cached_property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @cached_property
    def tree(self) -> ast.Module | None:
        """None if this Python cannot parse it, as when it is written for a newer one."""
        return _parsed(self.data)

    def imported(self, name: str, level: int = 0) -> Path | None:
        """The file of a module that this one names, after `level` dots."""
        roots = self.path.parents[level - 1 : level] if level else self.roots
        for root in roots:
            place = root.joinpath(*name.split("."))
            for path in (place / "__init__.py", place.parent / f"{place.name}.py"):
                if path.is_file():
                    return path
        return None

    def imports(self) -> Iterator[Path]:
        """Yields the files that this module imports, at its top or inside a function."""
        trees = [self.tree] if self.tree else map(_parsed, _IMPORT.findall(self.text))
        for node in (node for tree in trees if tree for node in ast.walk(tree)):
            if isinstance(node, ast.Import):
                found = [self.imported(alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = node.module or ""
                names = [base, *(f"{base}.{alias.name}" for alias in node.names)]
                found = [self.imported(name, node.level) for name in names]
            else:
                continue
            yield from filter(None, found)
        for folder in self.path.parents:
            if folder in self.roots or not any(map(folder.is_relative_to, self.roots)):
                break
            if (folder / "__init__.py").is_file():
                yield folder / "__init__.py"


def modules_of(entry: Path, roots: Sequence[Path]) -> dict[Path, Module]:
    """The entry point and all that it imports from these folders, by path."""
    found: dict[Path, Module] = {}
    waiting = [entry]
    while waiting:
        if (path := waiting.pop()) not in found and any(map(path.is_relative_to, roots)):
            found[path] = Module(path, roots)
            waiting += found[path].imports()
    return dict(sorted(found.items()))


def _parsed(source: bytes | str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None
