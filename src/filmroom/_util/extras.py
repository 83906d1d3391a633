"""Importing optional dependencies."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from filmroom.errors import FilmroomError


def require_extra(module: str, extra: str) -> ModuleType:
    """Imports a module that comes with one of filmroom's extras, or says how to install that."""
    try:
        return import_module(module)
    except ImportError as error:
        raise _missing(error.name or module, extra) from None


def check_extra(package: str, extra: str) -> None:
    """Checks that an extra's package is installed, without importing it."""
    if find_spec(package) is None:
        raise _missing(package, extra)


def _missing(module: str, extra: str) -> FilmroomError:
    return FilmroomError(
        f"This needs {module}, from filmroom's `{extra}` extra. In filmroom's checkout, run "
        f"`pip install '.[{extra}]'`; or add [{extra}] to the wheel or address that you installed."
    )
