"""Running a command that the user configured, within a time limit and leaving nothing behind."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filmroom.errors import FilmroomError, InputError

# Its input closes when filmroom ends, however that happens.
_WATCHDOG = 'read -r _; kill -s KILL -- "-$1"'
_TAIL_CHARACTERS = 400


@dataclass(frozen=True)
class Commands:
    """Runs a lab's commands, with no shell. What they print is kept under `scratch`."""

    root: Path
    scratch: Path

    def run(
        self,
        what: str,
        command: Sequence[str],
        values: Mapping[str, object],
        *,
        folder: Path,
        seconds: float,
        log: str,
        stdin: Path | None = None,
    ) -> str:
        """Runs it in `folder`, and gives all that it printed.

        Each of `values` replaces its `{name}` in the command, and is set as `FILMROOM_NAME`.

        Raises:
            InputError: It failed, or ran out of time.
            FilmroomError: It could not be started.
        """
        words = [self._word(word, values, folder) for word in command]
        variables = {name: value for name, value in os.environ.items() if name != "FILMROOM_LAB"}
        variables |= {f"FILMROOM_{name.upper()}": str(value) for name, value in values.items()}
        (path := self.scratch / log).parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as output, (stdin or Path(os.devnull)).open("rb") as given:
            try:
                process = subprocess.Popen(
                    words,
                    cwd=folder,
                    env=variables | {"PWD": str(folder)},
                    stdin=given,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            except OSError as error:
                raise FilmroomError(f"Cannot start {what}, {words[0]}: {error.strerror}.") from None
        code = _wait(process, seconds)
        printed = path.read_text(errors="replace")
        if code is None:
            raise InputError(f"{what.capitalize()} was stopped after its {seconds:g} seconds.")
        if code:
            last_words = " ".join(printed.split())[-_TAIL_CHARACTERS:]
            raise InputError(f"{what.capitalize()} ended with code {code}. {last_words}".strip())
        return printed

    def _word(self, word: str, values: Mapping[str, object], folder: Path) -> str:
        """A script that is named from the lab is found, although the command runs elsewhere."""
        with suppress(OSError):  # a prompt is too long to be a file's name
            if (self.root / word).is_file() and not (folder / word).exists():
                return str(self.root / word)
        known = {"python": sys.executable, "lab": self.root, **values}
        return re.sub(r"\{(\w+)\}", lambda found: str(known.get(found[1], found[0])), word)


def _wait(process: "subprocess.Popen[bytes]", seconds: float) -> int | None:
    """The exit code, or None after the time limit. Either way, its process group is ended."""
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, "watchdog", str(process.pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with watchdog, process:
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            watchdog.kill()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
