"""What an exported policy imports, and the packages that its image must therefore install."""

import ast
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from filmroom._util.files import read_text
from filmroom._util.system import tell_once
from filmroom.errors import InputError


def imports_of(policy: Path) -> dict[str, str]:
    """Each module from elsewhere that the folder's code imports, and a file that does so."""
    paths = sorted(policy.rglob("*.py"))
    own = {part.removesuffix(".py") for path in paths for part in path.relative_to(policy).parts}
    found: dict[str, str] = {}
    for path in paths:
        for name in _imported(path):
            top = name.partition(".")[0]
            if top == "filmroom" or top not in {*own, *sys.stdlib_module_names}:
                found.setdefault(name, path.relative_to(policy).as_posix())
    return found


def _imported(path: Path) -> list[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:  # the policy has loaded without it, so it is not one of its modules
        return []
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            is_top = node.module == "filmroom"
            names += [f"filmroom.{alias.name}" for alias in node.names] if is_top else [node.module]
    return names


def refuse_unless_carried(imports: Mapping[str, str], player: Path) -> None:
    """Refuses a policy that imports a part of filmroom which the player does not carry."""
    for name, file in imports.items():
        path = player.joinpath(*name.split("."))
        is_carried = path.is_dir() or path.with_suffix(".py").is_file()
        if name.startswith("filmroom.") and not is_carried:
            raise InputError(
                f"{file} imports {name}, which an exported player does not have. Of filmroom, a "
                "policy may import filmroom.games.crewrift.policy and the house policies."
            )


def pinned(packages: Iterable[str], imports: Mapping[str, str], policy: Path) -> list[str]:
    """The lines of `requirements.txt`: the versions installed here, then the policy's own file."""
    names, providers = set(packages), metadata.packages_distributions()
    own = policy / "requirements.txt"
    for module, file in imports.items():
        if (top := module.partition(".")[0]) == "filmroom":
            continue
        if top in providers:
            names.update(providers[top])
        elif find_spec(top):
            raise InputError(
                f"{file} imports {top}, which belongs to no installed package. Move it into the "
                "policy's folder."
            )
        elif not own.is_file():
            tell_once(f"{file} imports {top}, which is not installed here, so it is not pinned.")
    # A local label such as +cpu names a build that the public index does not have.
    lines = [f"{name}=={metadata.version(name).partition('+')[0]}" for name in sorted(names)]
    return lines + (read_text(own).splitlines() if own.is_file() else [])
