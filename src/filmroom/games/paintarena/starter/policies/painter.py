"""A Paint Arena player: it weighs every short path from where it stands, and takes the best.

`painter.toml` declares the knobs, which arrive as environment variables.
"""

import json
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

from websockets.exceptions import ConnectionClosedOK
from websockets.sync.client import connect

Tile = tuple[int, int]
MOVES = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
BARE = -1


def log(event: str, tick: int | None = None, **data: object) -> None:
    """An event for filmroom's `trace_events`, by which a hypothesis shows that its change ran."""
    print(json.dumps({"kind": "trace", "tick": tick, "name": event, "data": data}))


@cache
def knob(name: str) -> float:
    value = os.environ[name.upper()]
    log(f"knob.{name}={value}")
    return float(value)


class Board:
    """One observation, from our side."""

    def __init__(self, seen: dict[str, Any]) -> None:
        self.slot: int = seen["slot"]
        self.width: int = seen["width"]
        self.height: int = seen["height"]
        self.owners: list[int] = seen["tile_owners"]
        self.here: Tile = tuple(seen["positions"][self.slot])
        self.rival: Tile = tuple(seen["positions"][1 - self.slot])

    def owner(self, tile: Tile) -> int:
        return self.owners[tile[1] * self.width + tile[0]]

    def steps(self, tile: Tile) -> Iterator[tuple[str, Tile]]:
        for move, (dx, dy) in MOVES.items():
            if 0 <= tile[0] + dx < self.width and 0 <= tile[1] + dy < self.height:
                yield move, (tile[0] + dx, tile[1] + dy)

    def worth(self, tile: Tile) -> float:
        """What painting a tile gains. One that is hemmed in would be a detour later."""
        if self.owner(tile) == self.slot:
            return 0.0
        open_sides = sum(self.owner(side) != self.slot for _, side in self.steps(tile))
        paint = 1.0 if self.owner(tile) == BARE else knob("steal")
        return paint + knob("tidiness") * (4 - open_sides) / 4

    def outlook(self, path: list[Tile]) -> float:
        """The worth of the path's last tile, and of the best way on from there."""
        gain = 0.0 if path[-1] in path[:-1] else self.worth(path[-1])
        if len(path) >= knob("lookahead"):
            return gain
        onward = max(self.outlook([*path, tile]) for _, tile in self.steps(path[-1]))
        return gain + knob("patience") * onward

    def nearest_unowned(self) -> Tile:
        tiles = ((x, y) for y in range(self.height) for x in range(self.width))
        unowned = (tile for tile in tiles if self.owner(tile) != self.slot)
        return min(unowned, key=lambda tile: distance(self.here, tile), default=self.here)


def distance(one: Tile, other: Tile) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def choose(seen: dict[str, Any]) -> str:
    board = Board(seen)
    steps = dict(board.steps(board.here))
    outlooks = {move: board.outlook([tile]) for move, tile in steps.items()}
    if not any(outlooks.values()):
        log("boxed_in", seen["tick"])
        goal = board.nearest_unowned()
        return min(steps, key=lambda move: distance(steps[move], goal))
    return max(
        steps, key=lambda move: outlooks[move] - knob("chase") * distance(steps[move], board.rival)
    )


def main() -> None:
    with connect(os.environ["COWORLD_PLAYER_WS_URL"], compression=None) as game:
        for message in game:
            seen = json.loads(message)
            if seen["type"] == "final":
                return
            try:
                game.send(json.dumps({"move": choose(seen)}))
            except ConnectionClosedOK:
                return


if __name__ == "__main__":
    main()
