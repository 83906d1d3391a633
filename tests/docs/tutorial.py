"""Runs the commands of the tutorial, and puts what they print into its `console` blocks."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
README, TUTORIAL = ROOT / "README.md", ROOT / "docs/tutorial.md"
# Each picture in docs/images, and the file in the tutorial's lab that it shows.
PICTURES = {
    "tutorial-before.png": "before.png",
    "tutorial-after.png": "after.png",
    "tutorial-viewer.png": "reports/replays/*.html",
    "report.png": "reports/report.html",
}

_BLOCK = re.compile(r"(?<=```console\n).*?(?=^```)", re.DOTALL | re.MULTILINE)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)
_EXAMPLE = re.compile(r"(?P<EPISODE>ereq_[\w-]{36})[^\d\n]+(?P<SLOT>\d+)[^\d\n]+(?P<TICK>\d+)")
_VARIES = {
    "ID": r"(?<=[ex]req_)[0-9a-f-]{36}",
    "TIME": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:+]*",
}


class Terminal:
    """Runs commands as a reader would, with `home` as the reader's home folder.

    Attributes:
        folder: The working folder.
        printed: The standard output of each command so far.
    """

    def __init__(self, home: Path) -> None:
        self.home = self.folder = home.resolve()
        self.printed: dict[str, str] = {}

    def run(self, command: str) -> str:
        program, *arguments = shlex.split(command.replace("\\\n", ""))
        arguments = [self._filled_in(argument) for argument in arguments]
        if program == "cd":
            self.folder /= arguments[0]
            return ""
        if arguments[0] == "replay-open":
            arguments.append("--no-open-browser")
        ran = subprocess.run(
            [sys.executable, "-m", program, *arguments],
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, f"{command}\n{ran.stdout}{ran.stderr}"
        self.printed[command] = ran.stdout.replace(str(self.home), "/home/you")
        return self.printed[command]

    def example(self) -> dict[str, str]:
        """The EPISODE, SLOT and TICK of the latest example that was printed, if any was."""
        found = list(_EXAMPLE.finditer("".join(self.printed.values())))
        return found[-1].groupdict() if found else {}

    def _filled_in(self, argument: str) -> str:
        if argument.startswith("~/"):
            return str(self.home / argument.removeprefix("~/"))
        return self.example().get(argument, argument)


def pages_as_run(terminal: Terminal) -> dict[Path, str]:
    """The text of the tutorial and of the README, with the output of a new run in it.

    The README repeats commands of the tutorial, with the first paragraph of their output.
    """

    def first_paragraph(command: str) -> str:
        return terminal.printed[command].split("\n\n")[0].rstrip("\n") + "\n"

    def with_output(page: Path, output_of) -> str:
        def block(found: re.Match[str]) -> str:
            commands = _COMMAND.findall(found[0])
            return "".join(f"$ {command}\n{output_of(command)}" for command in commands)

        return _BLOCK.sub(block, page.read_text())

    return {
        TUTORIAL: with_output(TUTORIAL, terminal.run),
        README: with_output(README, first_paragraph),
    }


def masked(text: str) -> str:
    """The text without the ids and times, which differ from run to run."""
    for name, pattern in _VARIES.items():
        text = re.sub(pattern, name, text)
    return text
