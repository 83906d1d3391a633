"""Works out what an expression gives in an environment, from its syntax tree alone.

It knows literals, constants, conversions, comparisons, and small functions that are made of
these. Nothing of the player's is imported or run, and all else is `UnknownError`.
"""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filmroom.games.crewrift.league_player.modules import Module

_BUILTINS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (abs, all, any, bool, float, frozenset, int, max, min, str)
}
_STRING_METHODS = ("casefold", "isdigit", "lower", "strip", "upper")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: lambda a, b: (a + 0) * (b + 0),  # numbers only
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda a, b: a in b,
    ast.NotIn: lambda a, b: a not in b,
}
_RAISED = (ArithmeticError, KeyError, TypeError, ValueError)
_MOST_STEPS = 500
_OS, _UNKNOWN = object(), object()
Locals = dict[str, Any]


class UnknownError(Exception):
    """The value cannot be worked out without running the player."""


class Names:
    """What each module binds at its top level, where it binds a name just once."""

    def __init__(self, modules: Mapping[Path, Module]) -> None:
        self._modules = modules
        self._bound = {module: _bindings(module.tree) for module in modules.values() if module.tree}

    def binding(self, module: Module, name: str) -> tuple[Module, str, ast.AST | None]:
        """The statement that defines a name, in the player's module that it comes from."""
        for _ in range(len(self._modules)):
            node = self._bound.get(module, {}).get(name)
            if not isinstance(node, ast.ImportFrom):
                break
            name = next(alias.name for alias in node.names if (alias.asname or alias.name) == name)
            path = module.imported(node.module or "", node.level)
            if path is None or path not in self._modules:
                break
            module = self._modules[path]
        return module, name, node


def unknown_locals(scope: ast.AST) -> Locals:
    """The names that a function or class binds, which hide those of its module."""
    return dict.fromkeys(_bound_names(scope, nested=True), _UNKNOWN)


@dataclass
class _Environment:
    """Stands for `os.environ`, and notes what is asked of it."""

    values: Mapping[str, str]
    asked: list[str] = field(default_factory=list)

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def __getitem__(self, name: str) -> str:
        self.get(name)
        return self.values[name]

    def get(self, key: str, default: Any = None) -> Any:
        if not isinstance(key, str):
            raise UnknownError
        self.asked.append(key)
        return self.values.get(key, default)


class Evaluation:
    """One evaluation.

    Attributes:
        asked: The variables that it read.
        seen: Every number and string that it came across.
        converted: Each string that it made a number of, with the type.
        constants: The constants that it used, as their module's path and their name.
    """

    def __init__(self, names: Names, environment: Mapping[str, str]) -> None:
        self._names, self._environment, self._steps = names, _Environment(environment), 0
        self.asked = self._environment.asked
        self.seen: list[Any] = []
        self.converted: list[tuple[str, Callable[..., Any]]] = []
        self.constants: set[tuple[Path, str]] = set()

    def result(self, node: ast.AST, module: Module, local: Locals) -> Any:
        """An expression's value, or what a function returns when it is given no arguments."""
        try:
            if isinstance(node, ast.FunctionDef):
                return self._call_function(node, module, [], local)
            return self._value(node, module, local)
        except (*_RAISED, RecursionError):
            raise UnknownError from None

    def _value(self, node: ast.AST, module: Module, local: Locals) -> Any:
        self._steps += 1
        if self._steps > _MOST_STEPS or (value := self._of(node, module, local)) is _UNKNOWN:
            raise UnknownError
        if isinstance(value, int | float | str):
            self.seen.append(value)
        return value

    def _of(self, node: ast.AST, module: Module, local: Locals) -> Any:
        def of(inner: ast.AST) -> Any:
            return self._value(inner, module, local)

        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return local[name] if name in local else self._global(name, module)
            case ast.Attribute(value=owner, attr=name) if of(owner) is _OS:
                return self._from_os(name)
            case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
                return tuple(map(of, items))
            case ast.JoinedStr(values=parts):
                return "".join(map(of, parts))
            case ast.FormattedValue(value=inner, conversion=-1, format_spec=None):
                return str(of(inner))
            case ast.Subscript(value=owner, slice=key) if of(owner) is self._environment:
                return self._environment[of(key)]
            case ast.IfExp(test=test, body=body, orelse=other):
                return of(body if of(test) else other)
            case ast.BoolOp(op=op, values=[*first, last]):
                stops = (v for v in map(of, first) if bool(v) == isinstance(op, ast.Or))
                stop = next(stops, _UNKNOWN)
                return of(last) if stop is _UNKNOWN else stop
            case ast.UnaryOp(op=op, operand=inner) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](of(inner))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](of(left), of(right))
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [*map(of, (left, *others))]
                return all(_OPERATORS[type(op)](*sides[i : i + 2]) for i, op in enumerate(ops))
            case ast.GeneratorExp(
                elt=item, generators=[ast.comprehension(target=ast.Name(id=name), ifs=[]) as loop]
            ):
                return [self._value(item, module, local | {name: each}) for each in of(loop.iter)]
            case ast.Call():
                return self._call(node, module, local)
        return _UNKNOWN

    def _from_os(self, name: str) -> Any:
        return {"environ": self._environment, "getenv": self._environment.get}.get(name, _UNKNOWN)

    def _global(self, name: str, module: Module) -> Any:
        module, name, node = self._names.binding(module, name)
        match node:
            case None:
                return _BUILTINS.get(name, _UNKNOWN)
            case ast.Import(names=aliases):
                is_os = any((a.asname or a.name, a.name) == (name, "os") for a in aliases)
                return _OS if is_os else _UNKNOWN
            case ast.ImportFrom(module="os"):
                return self._from_os(name)
            case ast.FunctionDef():
                return lambda *given, **named: self._call_function(node, module, given, named)
            case ast.Assign(value=inner) | ast.AnnAssign(value=ast.expr() as inner):
                asked = len(self.asked)
                value = self._value(inner, module, {})
                self.constants.add((module.path, name))
                # A variable is judged where it is read, and not again wherever it is used.
                return value if len(self.asked) == asked else _UNKNOWN
        return _UNKNOWN

    def _call(self, node: ast.Call, module: Module, local: Locals) -> Any:
        if isinstance(node.func, ast.Attribute):
            owner, name = self._value(node.func.value, module, local), node.func.attr
            if owner is _OS:
                function = self._from_os(name)
            elif (isinstance(owner, str) and name in _STRING_METHODS) or (
                owner is self._environment and name == "get"
            ):
                function = getattr(owner, name)
            else:
                return _UNKNOWN
        else:
            function = self._value(node.func, module, local)
        if not callable(function) or not all(keyword.arg for keyword in node.keywords):
            return _UNKNOWN
        given = [self._value(argument, module, local) for argument in node.args]
        named = {str(k.arg): self._value(k.value, module, local) for k in node.keywords}
        if function in (int, float) and given and isinstance(given[0], str):
            self.converted.append((given[0], function))
        return function(*given, **named)

    def _call_function(
        self, node: ast.FunctionDef, module: Module, given: Sequence[Any], named: Locals
    ) -> Any:
        if any("cache" not in ast.unparse(decorator) for decorator in node.decorator_list):
            raise UnknownError
        takes = node.args
        order = [argument.arg for argument in (*takes.posonlyargs, *takes.args)]
        defaults = dict(zip(reversed(order), reversed(takes.defaults), strict=False))
        keywords = zip(takes.kwonlyargs, takes.kw_defaults, strict=True)
        defaults |= {argument.arg: default for argument, default in keywords if default}
        local = dict(zip(order, given, strict=False)) | named
        local |= {k: self._value(v, module, {}) for k, v in defaults.items() if k not in local}
        if takes.vararg:
            local[takes.vararg.arg] = tuple(given[len(order) :])
        if not local.keys() >= {*order}:
            raise UnknownError
        return (self._run(node.body, module, unknown_locals(node) | local) or [None])[0]

    def _run(self, body: list[ast.stmt], module: Module, local: Locals) -> list[Any]:
        """A list of the value that these statements return, or an empty one if they go on."""
        for statement in body:
            returned = []
            match statement:
                case ast.Pass() | ast.Expr(value=ast.Constant()):
                    pass
                case ast.Return(value=ast.expr() as value):
                    returned = [self._value(value, module, local)]
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=value)
                    | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
                ):
                    local[name] = self._value(value, module, local)
                case ast.If(test=test, body=then, orelse=other):
                    chosen = then if self._value(test, module, local) else other
                    returned = self._run(chosen, module, local)
                case ast.Try(body=tried, handlers=handlers, orelse=[], finalbody=[]):
                    try:
                        returned = self._run(tried, module, local)
                    except _RAISED as error:
                        returned = self._run(_handler(handlers, error), module, local)
                case _:
                    raise UnknownError
            if returned:
                return returned
        return []


def _handler(handlers: list[ast.ExceptHandler], error: Exception) -> list[ast.stmt]:
    kinds = {kind.__name__ for kind in type(error).__mro__}
    for handler in handlers:
        caught = ast.walk(handler.type or ast.Name("Exception"))
        if any(isinstance(node, ast.Name) and node.id in kinds for node in caught):
            return handler.body
    raise error


def _bindings(tree: ast.Module) -> dict[str, ast.AST]:
    counts = Counter(_bound_names(tree, nested=False))
    counts.update(n for node in ast.walk(tree) if isinstance(node, ast.Global) for n in node.names)
    bound: dict[str, ast.AST] = dict.fromkeys(counts, ast.Pass())
    for statement in tree.body:
        match statement:
            case (
                ast.FunctionDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ):
                names = [name]
            case ast.Import() | ast.ImportFrom():
                names = _bound_names(statement, nested=False)
            case _:
                continue
        bound |= {name: statement for name in names if counts[name] == 1}
    return bound


def _bound_names(scope: ast.AST, nested: bool) -> list[str]:
    names = []
    for node in ast.iter_child_nodes(scope):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.append(name)
            case ast.alias(name=name, asname=other):
                names.append(other or name.partition(".")[0])
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.append(node.name)
                if not nested:
                    continue
        names += _bound_names(node, nested)
    return names
