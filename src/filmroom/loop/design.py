"""The design of an eval set: each block's seats, roles, opponents and seed."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, cycle, islice
from typing import Any, NamedTuple

from pydantic import Field, PositiveInt

from filmroom._util.files import digest_of
from filmroom._util.seeds import seed_from
from filmroom.plugin.protocol import Game
from filmroom.wire.documents import Document
from filmroom.wire.jobs import EpisodePlan


class Lineup(Document):
    """A field of opponents at fixed versions. `always` plays in every game, on the other side."""

    opponents: dict[str, float]
    always: str | None = None


class Cell(Document):
    """A share of the blocks, with one field and one role. None lets the game assign the role."""

    field: str
    role: str | None
    share: float


class PlannedArm(NamedTuple):
    """One episode of each block. With no policy, opponents take the seats under test too."""

    name: str
    policy: str | None
    salt: int = 0


class Design(Document):
    """The settings of an eval set, apart from its policies, its seed and its length.

    Attributes:
        roles: A role for each seat. They rotate among the seats unless `fixed_roles` is set.
            In a game that declares no roles, each is empty.
        seats: How many seats the policy holds, at most those of its role.
        slots: Those seats, where they are pinned on purpose.
        trace: The share of blocks whose seats under test write a full artifact.
        vary: The values of config keys that are drawn for each block, such as a board's size.
        stint: How many blocks of a cell in a row share their seats, roles, opponents and board,
            so that a hosted batch can hold them. Above 1, a hosted platform draws the seeds.
        version: Of the built-in engine. None for its first, and for a game that has none.
        distinct: Whether a field that is large enough seats each opponent at most once, as a
            league does. Otherwise every seat is drawn on its own.
        notes: What the user should know of how the design was arrived at.
    """

    variant: str
    config: dict[str, object]
    roles: list[str]
    fixed_roles: bool
    seats: int
    slots: list[int]
    trace: float
    lineups: dict[str, Lineup]
    cells: list[Cell]
    vary: dict[str, list[Any]] = Field(default_factory=dict)
    stint: PositiveInt = 1
    version: str | None = None
    distinct: bool = False
    notes: list[str] = Field(default_factory=list)

    @property
    def unused_keys(self) -> set[str]:
        """The later keys that change nothing here. A hash without them is that of a stored one."""
        return {"notes"} if self.distinct else {"notes", "distinct"}

    def has_enough_opponents(self, cell: Cell) -> bool:
        """Whether a cell's field can fill the other seats without seating anyone twice."""
        lineup = self.lineups[cell.field]
        everyone = {*lineup.opponents, *filter(None, [lineup.always])}
        return len(everyone) >= len(self.roles) - self.seats_held(cell.role) > 1

    def seats_held(self, role: str | None) -> int:
        """Returns how many seats the policy holds when it plays in that role."""
        wanted = len(self.slots) or self.seats
        return min(wanted, self.roles.count(role) if role else len(self.roles))

    def role_shares(self) -> dict[str | None, float]:
        """Returns each role's share of the seats. In a game with no roles, the key is None."""
        return {role or None: n / len(self.roles) for role, n in Counter(self.roles).items()}

    def expected_seats(self, policy: str) -> dict[str, float]:
        """Returns how many seats that policy and each opponent hold in an average episode."""
        seats, total = defaultdict[str, float](float), sum(cell.share for cell in self.cells)
        for cell in self.cells:
            lineup, held = self.lineups[cell.field], self.seats_held(cell.role)
            others = (len(self.roles) - held - bool(lineup.always)) / sum(lineup.opponents.values())
            drawn = [(label, others * weight) for label, weight in lineup.opponents.items()]
            for label, number in [(policy, held), *drawn, (lineup.always, 1)]:
                if label:
                    seats[label] += number * cell.share / total
        return seats

    def plans(
        self,
        game: Game,
        seed: int,
        blocks: range,
        arms: Sequence[PlannedArm],
        purpose: str,
        shares: Mapping[int, Sequence[float]] | None = None,
    ) -> list[EpisodePlan]:
        """Returns the episodes of these blocks, with each block's arms in order.

        The arms of a block share its seed, seats, roles and opponents. A block is the same
        however the set is cut into batches. `shares` gives the cells new shares, by first block.
        """
        # A design that was stored without a version must keep its blocks' names.
        left_out = {"trace"} if self.version else {"trace", "version"}
        identity = digest_of([self.model_dump(exclude=left_out | self.unused_keys), seed])
        plans = []
        for number, (cell, turn) in zip(
            blocks, islice(self._schedule(shares or {}), blocks.start, None), strict=False
        ):
            seating, of_cell = turn // self.stint, f"{seed} {cell.field} {cell.role}"
            order = self._seat_order(
                seating, random.Random(f"{of_cell} {seating // len(self.roles)}")
            )
            roles, held = self._seating(cell, order)
            draws = random.Random(f"{of_cell} seating {seating}")
            roster = self._opponents(cell, order, roles, held, draws)
            config = self.config | {key: draws.choice(self.vary[key]) for key in sorted(self.vary)}
            if cell.role and not self.fixed_roles:
                config |= game.setup.pin_roles(config, roles)
            tags = {
                "block": f"{identity[:12]}-{number:06}",
                "field": cell.field,
                "purpose": purpose,
            }
            tags |= {"planned_role": cell.role} if cell.role else {}
            # Counted within the cell, so that the traced sample covers every role and field.
            traced = math.ceil((turn + 1) * self.trace) > math.ceil(turn * self.trace)
            for arm in arms:
                own = held if arm.policy else []
                plans.append(
                    EpisodePlan(
                        roster=[
                            arm.policy or name if slot in own else name
                            for slot, name in enumerate(roster)
                        ],
                        seed=seed_from(seed, number),
                        config=config,
                        salts=[arm.salt * (slot in own) for slot in range(len(roster))],
                        traced=own if traced else [],
                        tags=tags | {"arm": arm.name, "seats": ",".join(map(str, own)) or "none"},
                    )
                )
        return plans

    def _schedule(self, changes: Mapping[int, Sequence[float]]) -> Iterator[tuple[Cell, int]]:
        """Each block's cell and its turn within it. Every prefix has about the right shares."""
        shares: Sequence[float] = [cell.share for cell in self.cells]
        places, turns, due = range(len(shares)), [0] * len(shares), [0.0] * len(shares)
        since, before = 0, due
        for block in count():
            if block in changes:
                shares, since, before = changes[block], block, due
            due = [before[p] + (block + 1 - since) * shares[p] / sum(shares) for p in places]
            place = max((p for p in places if shares[p]), key=lambda p: due[p] - turns[p])
            yield self.cells[place], turns[place]
            turns[place] += 1

    def _seat_order(self, turn: int, per_cycle: random.Random) -> list[int]:
        """The slots in an order that shifts by one each turn, so each place visits every seat."""
        size = len(self.roles)
        order = [(slot + turn) % size for slot in per_cycle.sample(range(size), size)]
        return sorted(order, key=lambda slot: slot not in self.slots)

    def _seating(self, cell: Cell, order: list[int]) -> tuple[list[str], list[int]]:
        """The role of each slot, and the slots that the policy under test holds."""
        roles = list(self.roles)
        if not self.fixed_roles:
            for slot, role in zip(
                order, sorted(self.roles, key=lambda role: role != cell.role), strict=True
            ):
                roles[slot] = role
        eligible = [slot for slot in order if cell.role in (None, roles[slot])]
        return roles, sorted(eligible[: self.seats_held(cell.role)])

    def _opponents(
        self, cell: Cell, order: list[int], roles: list[str], held: list[int], rng: random.Random
    ) -> list[str]:
        lineup = self.lineups[cell.field]
        names = sorted(lineup.opponents)
        roster = rng.choices(names, [lineup.opponents[name] for name in names], k=len(order))
        free = [slot for slot in order if slot not in held]
        if lineup.always:
            free.remove(rivals_slot := min(free, key=lambda slot: roles[slot] == cell.role))
            roster[rivals_slot] = lineup.always
        if self.distinct and self.has_enough_opponents(cell):
            # Sorting by these waiting times is a weighted draw without replacement.
            others = [name for name in names if name != lineup.always]
            others.sort(key=lambda name: rng.expovariate(lineup.opponents[name]))
            rng.shuffle(free)  # or the heaviest would tend to get one role
            # The seats under test come last, as only an arm with no policy leaves them to others.
            for slot, name in zip([*free, *held], cycle(others)):
                roster[slot] = name
        return roster

    def with_cells(
        self, fields: Mapping[str, float], roles: Mapping[str | None, float]
    ) -> "Design":
        """Returns the design with every pair of these fields and roles, in these proportions."""
        cells = [
            Cell(field=f, role=r or None, share=a * b)
            for f, a in fields.items()
            for r, b in roles.items()
        ]
        return self.model_copy(update={"cells": cells})

    def natural_roles(self) -> dict[str | None, float]:
        """Returns the shares of blocks that give the policy each role as often as chance would."""
        pinned = dict.fromkeys(cell.role for cell in self.cells)
        shares = self.role_shares()
        return {role: shares[role] / self.seats_held(role) if role else 1.0 for role in pinned}
