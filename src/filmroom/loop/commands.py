"""Running a command that the user configured, within a time limit and leaving nothing behind."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filmroom._util.processes import Invocation, StartError, run_program
from filmroom.errors import FilmroomError, InputError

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
        secrets: Sequence[str] = (),
    ) -> str:
        """Runs a command in `folder`, and returns all that it printed. Errors call it `what`.

        Each of `values` replaces its `{name}` in the command, and is set as `FILMROOM_NAME`.
        Each of `secrets` is struck from the log, and from errors.

        Raises:
            InputError: It failed, or ran out of time.
            FilmroomError: It could not be started.
        """
        words = [self._expanded(word, values, folder) for word in command]
        variables = {name: value for name, value in os.environ.items() if name != "FILMROOM_LAB"}
        variables |= {f"FILMROOM_{name.upper()}": str(value) for name, value in values.items()}
        (path := self.scratch / log).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
        invocation = Invocation(words, path, variables | {"PWD": str(folder)}, folder, stdin)
        try:
            code = run_program(invocation, seconds)
        except StartError as error:
            raise FilmroomError(f"Cannot start {what}, {error}.") from None
        finally:
            printed = path.read_text(errors="replace")
            for secret in sorted(filter(None, secrets), key=len, reverse=True):
                path.write_bytes(path.read_bytes().replace(os.fsencode(secret), b"[secret]"))
        if code is None:
            raise InputError(f"{what.capitalize()} was stopped after its {seconds:g} seconds.")
        if code:
            tail = " ".join(path.read_text(errors="replace").split())[-_TAIL_CHARACTERS:]
            raise InputError(f"{what.capitalize()} ended with code {code}. {tail}".strip())
        return printed

    def _expanded(self, word: str, values: Mapping[str, object], folder: Path) -> str:
        """Fills in a word's `{name}`s, or makes it absolute if it names a file in the lab."""
        with suppress(OSError):  # a prompt is too long to be a file's name
            if (self.root / word).is_file() and not (folder / word).exists():
                return str(self.root / word)
        known = {"python": sys.executable, "lab": self.root, **values}
        return re.sub(r"\{(\w+)\}", lambda found: str(known.get(found[1], found[0])), word)
