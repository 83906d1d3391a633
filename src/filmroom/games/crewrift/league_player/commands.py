"""The Python command inside an image's command, behind any shell or wrapper."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

_PYTHON = re.compile(r"python[\d.]*")
_WRAPPERS = ("exec", "env", "uv", "poetry", "pipenv", "run", "tini", "dumb-init")
_MOST_SCRIPTS = 4


@dataclass
class PythonCommand:
    """`python OPTIONS [-m] TARGET ARGUMENTS`.

    Attributes:
        folder: Where a `cd` before it leads.
        environment: What a shell sets before it.
        expands: A shell fills in the variables in its arguments.
        skipped: The names of the other programs that the shell runs first.
    """

    target: str = ""
    is_module: bool = False
    options: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    folder: str = "."
    environment: dict[str, str] = field(default_factory=dict)
    expands: bool = False
    skipped: list[str] = field(default_factory=list)


def python_command(words: list[str], script: Callable[[str], str | None]) -> PythonCommand | None:
    """Returns the Python command that an image runs, or None if it runs no Python file or module.

    Args:
        words: An image's ENTRYPOINT and CMD.
        script: Gives the text of a shell script in the image, or None.
    """
    found = PythonCommand()
    for _ in range(_MOST_SCRIPTS):
        words = _unwrapped(words, found)
        program = PurePosixPath(words[0]).name if words else ""
        if _PYTHON.fullmatch(program) or program.endswith(".py"):
            return _with_target(words[0 if program.endswith(".py") else 1 :], found)
        if program in ("sh", "bash"):
            words = words[1:]
        if len(words) > 1 and re.fullmatch(r"-\w*c", words[0]):
            words = _last_command(words[1], words[3:], found)
        elif words and (text := script(words[0])):
            words = _last_command(text, words[1:], found)
        else:
            break
    return None


def _unwrapped(words: list[str], found: PythonCommand) -> list[str]:
    for place, word in enumerate(words):
        name, is_set, value = word.partition("=")
        if is_set and name.isidentifier():
            found.environment[name] = value
        elif PurePosixPath(word).name not in (*_WRAPPERS, "export") and word[:1] != "-":
            return words[place:]
    return []


def _last_command(text: str, given: list[str], found: PythonCommand) -> list[str]:
    commands: list[list[str]] = []
    for line in text.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|")
        lexer.whitespace_split = True
        commands.append([])
        try:
            for word in lexer:
                if word in (";", "&&"):
                    commands.append([])
                elif word in ("|", "||", "&") or re.match(r"\d?>", word):
                    break
                else:
                    commands[-1] += given if word in ("$@", "${@}") else [word]
        except ValueError:  # a quote that is not closed on its line
            return []
    *earlier, last = [command for command in commands if command] or [[]]
    for command in earlier:
        rest = _unwrapped(command, found)
        if rest[:1] == ["cd"] and "$" not in rest[-1]:
            found.folder = rest[-1]
        elif rest and rest[0] != "set":
            found.skipped.append(rest[0])
    found.expands = True
    return last


def _with_target(words: list[str], found: PythonCommand) -> PythonCommand | None:
    place = 0
    while place < len(words) and words[place].startswith("-") and words[place] not in ("-m", "-c"):
        place += 2 if words[place] in ("-X", "-W") else 1
    found.options, rest = words[:place], words[place:]
    found.is_module = rest[:1] == ["-m"]
    rest = rest[found.is_module :]
    if not rest or rest[0] == "-c":
        return None
    found.target, *found.arguments = rest
    return found
