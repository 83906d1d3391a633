"""A lab's instructions for coding agents, in the places where those look."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filmroom._util.files import write_atomically
from filmroom.lab.folder import TEMPLATES, copy_missing

SKILL_FOLDERS = (".agents/skills", ".claude/skills")  # Codex's, and Claude Code's
_FIRST_FOLDER = "skills"  # the only one in labs of the first release
_AGENTS, _CLAUDE = "AGENTS.md", "CLAUDE.md"
_CLAUDE_TEXT = f"This lab's instructions are in {_AGENTS}.\n\n@{_AGENTS}\n"


class AgentFiles(NamedTuple):
    """The files and folders that were written to, and what is left for the user to do."""

    written: list[str]
    notes: list[str]


def write_agent_files(root: Path) -> AgentFiles:
    """Writes what is missing, and changes nothing. A lab's own skills come before filmroom's."""
    done, templates = AgentFiles([], []), TEMPLATES / "agent"
    first = root / _FIRST_FOLDER
    is_labs_own = (first / "improve-policy").is_dir()  # and not some other project's folder
    for name in SKILL_FOLDERS:
        copies = copy_missing(first, root / name) if is_labs_own else []
        if copies + copy_missing(templates / "skills", root / name):
            done.written.append(name)
    with suppress(OSError):  # it is there already, or this disk has no links
        first.symlink_to(SKILL_FOLDERS[0], target_is_directory=True)
    for name, text, needed in (
        (_AGENTS, (templates / _AGENTS).read_text(), "skills/improve-policy"),
        (_CLAUDE, _CLAUDE_TEXT, _AGENTS),
    ):
        if not (path := root / name).exists():
            write_atomically(path, text)
            done.written.append(name)
        elif needed.encode() not in path.read_bytes() and not path.is_symlink():
            line = f"@{_AGENTS}" if name == _CLAUDE else f"Read .agents/{needed}/SKILL.md."
            done.notes.append(f"Your {name} was left as it is. Add this line to it: {line}")
    return done


def has_skills(root: Path) -> bool:
    """Whether every agent would find filmroom's skills."""
    return all((root / name / "improve-policy").is_dir() for name in SKILL_FOLDERS)
