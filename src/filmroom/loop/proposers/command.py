"""The `command` proposer: a coding agent or a script edits a scratch copy of the champion."""

import shutil
import tempfile
from pathlib import Path

from filmroom._util.files import remove
from filmroom.errors import FilmroomError, InputError
from filmroom.loop.context import LoopContext
from filmroom.loop.experiment.candidates import with_earned_knobs
from filmroom.loop.hypothesis import Hypothesis, Variant
from filmroom.loop.proposers.brief import BRIEF, HYPOTHESIS, write_brief
from filmroom.loop.proposers.protocol import Proposal, Turn
from filmroom.loop.record.protected_files import ProtectedFiles
from filmroom.policies.library import is_policy_file
from filmroom.policies.version import HOUSE

_LOADING_SECONDS = 60
_LOAD = """
import sys
from pathlib import Path
from filmroom.errors import InputError
from filmroom.plugin.registry import load_game
from filmroom.policies.folders import builtin_knobs, read_builtin_policy
try:
    builtin_knobs(load_game(sys.argv[1]), read_builtin_policy(Path(sys.argv[2])), sys.argv[2])
except InputError as error:
    sys.exit(str(error))
print("loaded")
"""


class CommandProposer:
    """A `Proposer` that runs the command in the lab's `[proposer]` settings."""

    def propose(self, turn: Turn) -> Proposal:
        context = turn.studies.context
        settings = context.settings.proposer
        if not settings.command:
            raise FilmroomError('Name the command in filmroom.toml: [proposer] command = "...".')
        if not turn.champion.build.has_code:
            raise FilmroomError(
                f"The lab has no source of {turn.champion.label} to edit. "
                "Make a file in policies/ the goal's policy."
            )
        logs = f"proposal-{turn.studies.campaign.number}-{turn.number}"
        kept = context.commands.scratch / logs
        remove(kept, inside=context.commands.scratch)
        # Outside the lab, so that a `filmroom` command run there does not find it and spend.
        with tempfile.TemporaryDirectory(prefix="filmroom-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            champion = turn.champion
            policy = context.policies.check_out(champion.name, champion.build, folder / "policy")
            write_brief(turn, folder, policy)
            paths = {"brief": folder / BRIEF, "policy": policy, "hypothesis": folder / HYPOTHESIS}
            try:
                with ProtectedFiles(context.root, context.commands.scratch).guarding():
                    context.commands.run(
                        "the proposer's command",
                        settings.command,
                        paths,
                        folder=folder,
                        seconds=settings.seconds,
                        log=f"{logs}/output.log",
                        stdin=folder / BRIEF,
                    )
                    hypothesis = _read_hypothesis(context, folder, policy)
                return Proposal(hypothesis.data.activation or "", _with_versions(turn, hypothesis))
            except InputError as error:
                raise InputError(str(error).replace(f"{folder}/", "")) from None
            finally:
                shutil.copytree(folder, kept, symlinks=True, dirs_exist_ok=True)


def _read_hypothesis(context: LoopContext, folder: Path, policy: Path) -> Hypothesis:
    """The command's hypothesis, with each variant naming a file that is known to load."""
    hypothesis = Hypothesis.read(folder / HYPOTHESIS)
    variants = []
    for variant in hypothesis.change.variants or [Variant()]:
        path = (folder / variant.policy).resolve() if variant.policy else policy
        if not ((is_policy_file(path.name) or path.is_dir()) and folder in path.parents):
            raise InputError(
                f"A variant's policy must be a file here, or a folder, not {variant.policy!r}."
            )
        _require_loading(context, path)
        variants.append(Variant(policy=str(path), knobs=variant.knobs))
    hypothesis = hypothesis.with_variants(variants)
    hypothesis.require_all_parts(HYPOTHESIS)
    if not hypothesis.data.activation:
        raise InputError(f"{HYPOTHESIS} names no data.activation, the event that shows the change.")
    return hypothesis


def _require_loading(context: LoopContext, path: Path) -> None:
    """Loads Python source in another process first, where it can hang or exit and harm nothing."""
    if path.suffix.lower() != ".toml":
        printed = context.commands.run(
            "loading the edit",
            ["{python}", "-P", "-c", _LOAD, "{game}", "{policy}"],
            {"game": context.settings.game, "policy": path},
            folder=path.parent,
            seconds=min(_LOADING_SECONDS, max(context.settings.proposer.seconds, 10)),
            log="loading.log",
        )
        if not printed.endswith("loaded\n"):
            raise InputError(f"{path} exits the process when it is loaded.")


def _with_versions(turn: Turn, hypothesis: Hypothesis) -> Hypothesis:
    """The hypothesis with each variant's temporary file replaced by a stored version."""
    policies, champion, variants = turn.studies.context.policies, turn.champion, []
    for variant in hypothesis.change.variants:
        edited = policies.build_of(Path(variant.policy or ""), variant.knobs)
        # The copy had the champion's constants, so what it holds now is what the command meant.
        constants = edited.program.knob_constants().values() if edited.program else ()
        meant = set(variant.knobs).union(*constants)
        build = with_earned_knobs(policies, edited, champion, but=meant)
        if build == champion.build:
            raise InputError("The command changed neither the policy nor a knob.")
        name = f"my-{champion.name}" if champion.owner == HOUSE else champion.name
        variants.append(Variant(policy=policies.add(name, build).label))
    return hypothesis.with_variants(variants)
