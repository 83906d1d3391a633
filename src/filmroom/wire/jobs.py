"""Policy builds, episode plans and jobs: filmroom's additions to Coworld's models."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from filmroom._util.files import digest_of
from filmroom.wire.constants import PythonFile, is_same
from filmroom.wire.programs import InnerPath, Program, Snapshot, as_variable
from filmroom.wire.programs import KnobValue as KnobValue
from filmroom.wire.snapshots import content_of, file_with, snapshot_digest

NEVER_CONNECTED = "never connected"
"""Such a seat has this in its error, and as its `reason` in `player_status.json`."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class PolicyFolder(_Frozen):
    """The files of a policy for a built-in engine that is a folder.

    Attributes:
        entry: The file that defines the policy.
        digest: The hash of the files. It is kept, since weights are slow to hash.
    """

    entry: InnerPath
    digest: str = Field(pattern="^[0-9a-f]{64}$")
    snapshot: Snapshot = {}

    @classmethod
    def of(cls, entry: str, snapshot: Snapshot) -> Self:
        """Returns the folder with these files."""
        return cls(entry=entry, digest=snapshot_digest(snapshot), snapshot=snapshot)


class PolicyBuild(_Frozen):
    """Everything that decides how a policy plays. Equal builds are the same version.

    Attributes:
        source: The Python source of a policy for a built-in engine.
        folder: In place of that, the files of such a policy that is a folder.
        program: In place of either, the command and files of a policy that runs as a process.
        knobs: The value of each declared knob.
        explore: Settings to screen. A seat's salt picks one, and then not its random seed.
        environment: Anything else that the behaviour depends on. A process gets it as variables.
    """

    source: str = ""
    folder: PolicyFolder | None = None
    program: Program | None = None
    knobs: dict[str, KnobValue] = {}
    explore: list[dict[str, KnobValue]] = []
    environment: dict[str, str] = {}

    @property
    def digest(self) -> str:
        """The hash that identifies this build."""
        return digest_of(self.without_files().model_dump(exclude_none=True))

    @property
    def code_digest(self) -> str:
        """The hash of all but its knob values."""
        keys = self.without_files().model_dump(exclude={"knobs", "explore"}, exclude_none=True)
        return digest_of(keys)

    @property
    def has_code(self) -> bool:
        """False for a version that is known only by its name on a hosted platform."""
        return bool(self.source or self.folder or self.program)

    def without_files(self) -> Self:
        """Returns the build with only the hash of its `folder`, and none of the files."""
        if self.folder is None:
            return self
        return self.model_copy(update={"folder": self.folder.model_copy(update={"snapshot": {}})})

    def knobs_for(self, salt: int) -> dict[str, KnobValue]:
        """Returns the knob values in a seat with this salt."""
        return self.knobs | (self.explore[salt % len(self.explore)] if self.explore else {})

    def variables(self, salt: int = 0) -> dict[str, str]:
        """Returns a process policy's environment, knobs included, in a seat with this salt."""
        if (program := self.program) is None:
            return dict(self.environment)
        knobs, names = self.knobs_for(salt).items(), program.knob_variables()
        return self.environment | {names[k]: as_variable(v) for k, v in knobs if k in names}

    def files(self, salt: int = 0) -> Snapshot:
        """Returns a process policy's files, with its constants set for a seat with this salt.

        `program.snapshot` keeps the source as it was read, whatever the knobs are.
        """
        if (program := self.program) is None:
            return {}
        files, values = dict(program.snapshot), self.knobs_for(salt)
        for path, constants in program.knob_constants().items():
            tuned = {
                constant: values[knob]
                for knob, constant in constants.items()
                if knob in values and not is_same(values[knob], program.knobs[knob].default)
            }
            if tuned:
                data = PythonFile(content_of(files[path]), path).with_values(tuned)
                files[path] = file_with(data, files[path].executable)
        return files


class EpisodePlan(_Frozen):
    """One episode to play, in full. A local batch takes all of this, and a hosted one only part.

    Attributes:
        roster: The policy in each seat, as `name:vN`.
        seed: Decides the game's randomness, such as the roles, and every policy's.
        config: Replaces top-level keys of the game's config.
        salts: Per seat, changes that policy's randomness and nothing else. Empty: none.
        traced: The seats that write a full artifact.
        tags: Carried to the episode's row unchanged; the loop keeps its block and arm here.
    """

    roster: list[str]
    seed: int
    config: dict[str, Any] = {}
    salts: list[int] = []
    traced: list[int] = []
    tags: dict[str, str] = {}


class SeatJob(_Frozen):
    """One seat of an episode job."""

    policy: str
    build: PolicyBuild
    salt: int = 0
    traced: bool = False

    def seed_parts(self, game_seed: int, slot: int) -> tuple[int, int, int]:
        """What its policy's seed is a hash of. The game's seed itself would reveal the roles."""
        return game_seed, slot, 0 if self.build.explore else self.salt


class EpisodeJob(_Frozen):
    """All that a runner needs to play one episode. A built-in engine repeats it exactly.

    Attributes:
        version: Of the game, as its batch has it. None for the one that the game plays by default.
    """

    game: str
    config: dict[str, Any]
    seed: int
    seats: list[SeatJob]
    version: str | None = None

    def slot_of(self, seat: int) -> int:
        """The slot of the policy at that place in `seats`."""
        return seat


class EpisodeOutcome(_Frozen):
    """How a job ended.

    Attributes:
        scores: One per seat, or None if the episode failed.
        error_type: Why it failed, in the words of Coworld's failure contract.
        error: Why it failed, as a sentence.
        failed_policy_index: The seat to blame for the failure, if any.
    """

    scores: list[float] | None = None
    error_type: str | None = None
    error: str | None = None
    failed_policy_index: int | None = None
