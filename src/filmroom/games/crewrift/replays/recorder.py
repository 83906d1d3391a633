"""Collecting a game's replay as it is played."""

from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from filmroom.games.crewrift.config import GameConfig
from filmroom.games.crewrift.kernel.actions import ACTION
from filmroom.games.crewrift.kernel.playback import HASH
from filmroom.games.crewrift.kernel.state import KernelRecord
from filmroom.games.crewrift.replays.format import Chat, Drawing, Join, Leave, Replay


@dataclass
class Recorder:
    """A replay's records so far. `inputs` and `hashes` are pieces of the kernel's arrays."""

    joins: list[Join] = field(default_factory=list)
    leaves: list[Leave] = field(default_factory=list)
    chats: list[Chat] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)
    inputs: list[bytes] = field(default_factory=list)
    hashes: list[bytes] = field(default_factory=list)

    def copy(self) -> Self:
        return type(self)(*(list(getattr(self, each.name)) for each in fields(self)))

    def empty_log(self, log: KernelRecord) -> None:
        """Moves the inputs and hashes out of the kernel's log, which is then empty."""
        self.inputs.append(log["inputs"][: log["input_count"]].tobytes())
        self.hashes.append(log["hashes"][: log["hash_count"]].tobytes())
        log["input_count"] = log["hash_count"] = 0

    def replay(self, config: GameConfig) -> Replay:
        values = np.frombuffer(b"".join(self.hashes), np.uint64)
        hashes = np.empty(len(values), HASH)
        hashes["tick"], hashes["hash"] = np.arange(1, len(values) + 1), values
        inputs = np.frombuffer(bytearray().join(self.inputs), ACTION)
        return Replay(
            config, self.joins, self.leaves, self.chats, inputs, hashes, drawings=self.drawings
        )
