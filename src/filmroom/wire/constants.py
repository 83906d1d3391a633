"""Finds the constants in a Python file, and changes one's literal and no other byte.

It reads tokens and no syntax tree, because a player may be written for a newer Python than this.
"""

import ast
import io
import math
import re
import tokenize
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from tokenize import TokenInfo

from filmroom.errors import InputError, did_you_mean
from filmroom.wire.programs import KnobValue

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BLOCKS = re.compile(r"async|class|def|elif|else|except|finally|for|if|try|while|with")
_AUGMENTED = re.compile(r"([-+*/%@&|^]|\*\*|//|<<|>>)=")
_Tokens = list[TokenInfo]
_Scope = str | None
"""What comes before a name that is assigned there, such as `Class.`. None in a function."""


@dataclass(frozen=True)
class Assignment:
    """A statement that gives a name a value.

    Attributes:
        value: None unless it gives this name alone a number, a string, True or False.
        start: Where the literal begins, in characters.
    """

    line: int
    value: KnobValue | None = None
    literal: str = ""
    start: int = 0


class PythonFile:
    """The assignments at a file's top level and in its classes, by `NAME` or `Class.NAME`.

    Args:
        data: The file's content.
        path: For errors.
    """

    def __init__(self, data: bytes, path: str) -> None:
        self._data, self._path = data, path
        self.assignments: dict[str, list[Assignment]] = defaultdict(list)
        try:
            self._encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
            self._text = data.decode(self._encoding)
            lines = _LINE.findall(self._text)
            self._starts = [0, *accumulate(map(len, lines))]
            self.lines = [line.rstrip("\r\n") for line in lines]
            for scope, statement in _statements(self.lines):
                self._read(scope, statement)
        except (SyntaxError, UnicodeError, tokenize.TokenError) as error:
            raise InputError(f"{path} cannot be read as Python: {error.args[0]}.") from None

    def constant(self, name: str) -> Assignment:
        """The one assignment of a literal to this name. Anything else is an `InputError`."""
        found = self.assignments.get(name)
        if not found:
            raise InputError(
                f"{self._path} has no constant {name} at its top level or in a class. "
                f"{did_you_mean(name, self.constants())}".rstrip()
            )
        if len(found) > 1:
            raise InputError(
                f"{self._path} assigns {name} more than once (lines {found[0].line} and "
                f"{found[1].line}), so a new value might not hold. Assign it once."
            )
        if found[0].value is None:
            raise InputError(
                f"{name} in {self._path}, line {found[0].line}, is not a literal of its own. "
                f"Write it as {name} = a number, a string, True or False."
            )
        return found[0]

    def constants(self) -> dict[str, Assignment]:
        """Every name that `constant` accepts."""
        return {
            name: found[0]
            for name, found in self.assignments.items()
            if len(found) == 1 and found[0].value is not None
        }

    def with_values(self, values: Mapping[str, KnobValue]) -> bytes:
        """The content with these values. A constant that has its value keeps its spelling."""
        return self.with_literals(
            {name: self._spelt(value, self.constant(name)) for name, value in values.items()}
        )

    def with_literals(self, literals: Mapping[str, str]) -> bytes:
        """The content with this source text in place of these constants' literals."""
        data = self._data
        for name in sorted(literals, key=lambda name: -self.constant(name).start):
            old = self.constant(name)
            start, end = (
                len(self._text[:place].encode(self._encoding))
                for place in (old.start, old.start + len(old.literal))
            )
            new = literals[name].encode(self._encoding.removesuffix("-sig"), "backslashreplace")
            data = data[:start] + new + data[end:]
        return data

    @staticmethod
    def _spelt(value: KnobValue, old: Assignment) -> str:
        if is_same(value, old.value):
            return old.literal
        if isinstance(value, str) and old.literal.endswith('"') and '"' not in value:
            return f'"{repr(value)[1:-1]}"'
        return repr(value)

    def _read(self, scope: _Scope, statement: _Tokens) -> None:
        first, line = statement[0].string, statement[0].start[0]
        if first == "global" and scope is None:
            for token in statement[1::2]:
                self.assignments[token.string].append(Assignment(line))
        if scope is None:
            return
        if first in ("from", "import"):
            for word, after in pairwise([*(token.string for token in statement), ","]):
                if word.isidentifier() and after in (",", ")"):
                    self.assignments[scope + word].append(Assignment(line))
            return
        signs = [
            place
            for place, token in _outside_brackets(statement)
            if token.string == "=" or _AUGMENTED.fullmatch(token.string)
        ]
        for before, sign in pairwise([-1, *signs]):
            target = statement[before + 1 : sign]
            end = next((i for i, t in _outside_brackets(target) if t.string == ":"), None)
            names = "".join(token.string for token in target[:end]).strip("([])").split(",")
            plain = len(signs) == len(names) == 1 and statement[sign].string == "="
            made = self._literal(line, statement[sign + 1 :]) if plain else Assignment(line)
            for name in (name.strip("(*)") for name in names):
                if all(part.isidentifier() for part in name.split(".")):
                    # `settings.SPEED = 3` sets another object's attribute, or sets one again.
                    self.assignments[scope + name].append(Assignment(line) if "." in name else made)

    def _literal(self, line: int, tokens: _Tokens) -> Assignment:
        while len(tokens) > 2 and (tokens[0].string, tokens[-1].string) == ("(", ")"):
            tokens = tokens[1:-1]
        if len(tokens) == 1 or (len(tokens) == 2 and tokens[0].string in ("-", "+")):
            start, end = (
                self._starts[row - 1] + column for row, column in (tokens[0].start, tokens[-1].end)
            )
            text = self._text[start:end]
            return Assignment(line, value_of(text), text, start)
        return Assignment(line)


def value_of(literal: str) -> KnobValue | None:
    """What a literal stands for, or None if that is nothing that a knob can hold."""
    try:
        with warnings.catch_warnings(action="ignore"):  # such as for a stray backslash
            value = ast.literal_eval(literal)
    except (SyntaxError, ValueError, TypeError):
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if isinstance(value, KnobValue) else None


def is_same(one: object, other: object) -> bool:
    """Whether two values are equal, where 1 is 1.0 but is not True."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def _statements(lines: list[str]) -> Iterator[tuple[_Scope, _Tokens]]:
    """Each simple statement, without its comments."""
    scopes: list[_Scope] = [""]
    inner: _Scope = ""
    tokens: _Tokens = []
    for token in tokenize.generate_tokens((f"{line}\n" for line in lines).__next__):
        if token.type == tokenize.INDENT:
            scopes.append(inner)
        elif token.type == tokenize.DEDENT:
            scopes.pop()
        elif token.type == tokenize.NEWLINE and tokens:
            inner, body = _after_header(scopes[-1], tokens)
            ends = [place for place, found in _outside_brackets(body) if found.string == ";"]
            for before, end in pairwise([-1, *ends, len(body)]):
                if statement := body[before + 1 : end]:
                    yield inner, statement
            tokens = []
        elif token.type not in (tokenize.COMMENT, tokenize.NL, tokenize.NEWLINE):
            tokens.append(token)


def _after_header(scope: _Scope, tokens: _Tokens) -> tuple[_Scope, _Tokens]:
    """For a line such as `class A: B = 1`, the scope that it opens and what follows the colon."""
    first = tokens[0].string
    colon = next((i for i, token in _outside_brackets(tokens) if token.string == ":"), None)
    if colon is None or not _BLOCKS.fullmatch(first):
        return scope, tokens
    if scope is None or first in ("async", "def"):
        scope = None
    elif first == "class":
        scope = f"{scope}{tokens[1].string}."
    return scope, tokens[colon + 1 :]


def _outside_brackets(tokens: _Tokens) -> Iterator[tuple[int, TokenInfo]]:
    depth = 0
    for place, token in enumerate(tokens):
        if token.type == tokenize.OP:
            depth += (token.string in ("(", "[", "{")) - (token.string in (")", "]", "}"))
            if depth == 0:
                yield place, token
