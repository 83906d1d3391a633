"""Lists filmroom's public surface, a line for each name, argument, flag and route.

To record a release: `python -m tests.surface > tests/surface-N.txt`, with that release installed.
"""

import importlib
import inspect
import pkgutil

import typer.main
from fastapi import APIRouter
from pydantic import BaseModel

import filmroom.server
from filmroom.cli.app import app

MODULES = """
    filmroom filmroom.contract filmroom.evidence.collect filmroom.games.crewrift.policy
    filmroom.games.generic filmroom.games.protocol filmroom.loop.proposers
    filmroom.platform.protocol filmroom.platform.remote
    filmroom.stats.decision filmroom.stats.estimator filmroom.stats.evidence
"""


def arguments(name, function):
    yield name
    if inspect.isclass(function) and issubclass(function, BaseModel):
        function.model_rebuild()  # a model has no signature until it is first used
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return
    for place, parameter in enumerate(parameters):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({parameter.name} at {place})"
        elif parameter.kind is parameter.KEYWORD_ONLY:
            yield f"{name}({parameter.name})"


def members(name, kind):
    for owner in kind.__mro__:
        if owner.__module__.startswith("filmroom"):
            for member in {*vars(owner), *inspect.get_annotations(owner)}:
                if not member.startswith(("_", "model_")):
                    yield from arguments(f"{name}.{member}", getattr(kind, member, None))


def names(module):
    own = [n for n, value in vars(module).items() if inspect.getmodule(value) is module]
    for name in getattr(module, "__all__", [n for n in own if not n.startswith("_")]):
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        yield from arguments(path, value)
        # A plug-in implements `Game`, and tests/plugin runs one that was written for each release.
        if inspect.isclass(value) and name != "Game":
            yield from members(path, value)


def flags(words, command):
    yield words
    for parameter in command.params:
        if parameter.param_type_name == "option":
            yield from (f"{words} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from flags(f"{words} {name}", subcommand)


def routes():
    for found in pkgutil.iter_modules(filmroom.server.__path__, "filmroom.server."):
        for value in vars(importlib.import_module(found.name)).values():
            if isinstance(value, APIRouter):
                for route in value.routes:
                    yield from (f"{method} {route.path}" for method in route.methods)


def surface():
    lines = {line for name in MODULES.split() for line in names(importlib.import_module(name))}
    return lines | {*flags("filmroom", typer.main.get_command(app)), *routes()}


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
