"""The environment variables that a player reads, and what each does to what it computes."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filmroom.games.crewrift.league_player.evaluation import (
    Evaluation,
    Locals,
    Names,
    UnknownError,
    unknown_locals,
)
from filmroom.games.crewrift.league_player.modules import Module

_NAME = re.compile(r"[A-Z][A-Z0-9_]+")
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


@dataclass
class VariableUse:
    """The largest expression or function around a read of a variable that can be worked out."""

    module: Module
    node: ast.expr | ast.FunctionDef
    local: Locals
    names: Names

    def evaluate(self, environment: Mapping[str, str]) -> tuple[Any, Evaluation]:
        """Returns its value, or an `UnknownError` if that is not known, and the evaluation."""
        evaluation = Evaluation(self.names, environment)
        try:
            return evaluation.result(self.node, self.module, self.local), evaluation
        except UnknownError:
            return UnknownError(), evaluation


@dataclass
class Variable:
    """A variable, and where it is read.

    Attributes:
        line: Where in `module` it is first read.
        is_followed: Whether `uses` are the only places where the source names it.
        fallback: What a read that could not be followed seems to give when it is unset.
    """

    name: str
    module: Module
    line: int
    uses: list[VariableUse] = field(default_factory=list)
    is_followed: bool = True
    fallback: Any = None

    def simplest_use(self) -> VariableUse | None:
        """Returns the use that involves the fewest other values."""
        return min(self.uses, key=lambda r: len(r.evaluate({})[1].seen), default=None)

    def effect(self, environment: Mapping[str, str], value: str | None = None) -> list[Any]:
        """What each use gives in an environment, with the variable set to `value` if given."""
        changed = {**environment} | ({} if value is None else {self.name: value})
        return [use.evaluate(changed)[0] for use in self.uses]


def find_variables(modules: Mapping[Path, Module]) -> dict[str, Variable]:
    """Returns the environment variables that the modules read, by name, in source order."""
    search = _Search(Names(modules))
    for module in modules.values():
        for statement in module.tree.body if module.tree else ():
            search.visit(statement, module, {}, isinstance(statement, ast.Assign | ast.AnnAssign))
        if not module.tree:
            search.visit_text(module)
    for name, variable in search.found.items():
        held_in = {name, *search.holders.get(name, ())}
        variable.is_followed = bool(variable.uses) and not held_in & search.mentioned
    return search.found


class _Search:
    def __init__(self, names: Names) -> None:
        self._names = names
        self.found: dict[str, Variable] = {}
        self.mentioned: set[str] = set()
        self.holders: dict[str, set[str]] = {}

    def visit(self, node: ast.AST, module: Module, local: Locals, defines: bool = False) -> None:
        """`defines` is for a top-level assignment, where a bare name is only being spelled."""
        if isinstance(node, ast.expr | ast.FunctionDef):
            use = VariableUse(module, node, local, self._names)
            value, evaluation = use.evaluate({})
            if not isinstance(value, UnknownError):
                # Of two names for one setting, the one that is written first is the current one.
                asked = [*dict.fromkeys(evaluation.asked)]
                for name in sorted(asked, key=lambda name: ast.unparse(node).find(f"'{name}'")):
                    self._variable(name, module, node.lineno).uses.append(use)
                if asked or (isinstance(node, ast.expr) and not defines):
                    self._note_unread(use, evaluation)
                if evaluation.asked or isinstance(node, ast.expr):
                    return
            self._note_unknown(node, module, local)
            defines = False
        match node:
            case ast.Assign(targets=[ast.Name(id=holder)], value=ast.Constant(value=str(name))):
                self.holders.setdefault(name, set()).add(holder)
        if isinstance(node, _SCOPES):
            local = local | unknown_locals(node)
        for child in ast.iter_child_nodes(node):
            if not isinstance(getattr(child, "ctx", None), ast.Store) or not defines:
                self.visit(child, module, local, defines)

    def _note_unread(self, use: VariableUse, evaluation: Evaluation) -> None:
        """Names that it met but did not look up, and those in the branches that it did not take."""
        names = {seen for seen in evaluation.seen if isinstance(seen, str)}
        for node in ast.walk(use.node):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                names.add(node.value)
            elif isinstance(node, ast.Name | ast.Attribute):
                names.add(node.id if isinstance(node, ast.Name) else node.attr)
            elif isinstance(node, ast.Call | ast.Subscript):
                self._note_unknown(node, use.module, use.local)
        self.mentioned |= names - {*evaluation.asked} - {name for _, name in evaluation.constants}

    def visit_text(self, module: Module) -> None:
        """For a file that this Python cannot parse."""
        self.mentioned.update(_NAME.findall(module.text))
        read = r"env[\w.]*[(\[]\s*[\"']([A-Z][A-Z0-9_]+)[\"'](?:,\s*[\"']?([\w.-]+))?"
        for found in re.finditer(read, module.text):
            line = module.text.count("\n", 0, found.start()) + 1
            self._variable(found[1], module, line).fallback = found[2]

    def _note_unknown(
        self, node: ast.expr | ast.FunctionDef, module: Module, local: Locals
    ) -> None:
        """Such as `env.get("NAME", 3)`, where `env` may be anything."""
        match node:
            case ast.Attribute(attr=name):
                self.mentioned.add(name)
                return
            case ast.Call(func=owner, args=arguments):
                pass
            case ast.Subscript(value=owner, slice=key):
                arguments = [key]
            case _:
                return
        if re.search(r"(\b|_|get)env(iron)?(\b|_)", ast.unparse(owner).rpartition(")")[2]):
            values = [VariableUse(module, a, local, self._names).evaluate({})[0] for a in arguments]
            for name, fallback in zip(values, [*values[1:], None], strict=False):
                if isinstance(name, str) and _NAME.fullmatch(name):
                    self._variable(name, module, node.lineno).fallback = fallback
                    break

    def _variable(self, name: str, module: Module, line: int) -> Variable:
        return self.found.setdefault(name, Variable(name, module, line))
