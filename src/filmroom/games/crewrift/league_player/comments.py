"""What the comments in a player's source say about a setting."""

import ast
import re
import textwrap

from filmroom.games.crewrift.league_player.variables import Variable

_MOST_CHARACTERS = 140


def comment_at(lines: list[str], line: int) -> str:
    """The comment at the end of a line, else the start of the one above it."""
    if beside := re.search(r"\s#+ *(?!noqa|type:|pragma)([^\s#].*)", lines[line - 1]):
        return _shortened(beside[1])
    above: list[str] = []
    for text in reversed(lines[: line - 1]):
        if not text.lstrip().startswith("#") or not (words := text.strip().strip("#:-= ")):
            break
        above.insert(0, words)
    return _shortened(" ".join(above))


def comment_on(variable: Variable) -> str:
    """The comment on the constant that holds its default or name, or on the place that reads it."""
    use = variable.simplest_use()
    module = use.module if use else variable.module
    lines = re.split(r"\r\n|\r|\n", module.text)
    if use is None:
        return comment_at(lines, variable.line)
    used = use.evaluate({})[1].constants
    starts = [re.compile(rf"{name}\b.*=") for path, name in used if path == module.path]
    holders = [i for i, line in enumerate(lines, start=1) if any(s.match(line) for s in starts)]
    comments = [comment_at(lines, line) for line in (*holders, use.node.lineno)]
    if isinstance(use.node, ast.FunctionDef):
        comments[-1] = _shortened(ast.get_docstring(use.node) or "") or comments[-1]
    return next(filter(None, comments), "")


def _shortened(text: str) -> str:
    sentence = re.split(r"(?<=[a-z)]{2}\.)\s", text.replace("``", ""), maxsplit=1)[0]
    printable = "".join(letter if letter.isprintable() else " " for letter in sentence)
    return textwrap.shorten(printable, _MOST_CHARACTERS, placeholder="...")
