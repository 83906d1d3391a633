"""Telling from a sprite whose it is. Its id gives the colour, and the slot modulo eight."""

from filmroom.games.crewrift.client.scene import Scene
from filmroom.games.crewrift.sprite import ids

_FACES = 8


def _colour_and_face(sprite: int) -> tuple[int, int]:
    if sprite >= ids.BODIES:
        return divmod(sprite - ids.BODIES, _FACES)
    return divmod((sprite - ids.PLAYERS) // 2, _FACES)


class Roster:
    """The players that a client has met."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._slots: dict[tuple[int, int], int] = {}

    def meet(self, slot: int, sprite: int) -> None:
        """Notes a living player in play, where its object's id gives its whole slot."""
        self._slots[_colour_and_face(sprite)] = slot

    def slot_of(self, sprite: int) -> int:
        """The slot of a player's icon or body. By default, slot N has the Nth colour."""
        colour, face = key = _colour_and_face(sprite)
        return self._slots.get(key, colour if colour % _FACES == face else face)

    def colours(self, sprites: list[int], least: int = 1) -> tuple[str, ...]:
        """Each slot's colour, up to the last slot among these sprites and the players met."""
        rows = {slot: colour for (colour, _), slot in self._slots.items()}
        rows |= {self.slot_of(sprite): _colour_and_face(sprite)[0] for sprite in sprites}
        markers = (
            ids.VOTE_DOTS + rows.get(slot, slot) for slot in range(max(*rows, least - 1) + 1)
        )
        return tuple(self._scene.sprites[at].label.removeprefix("vote dot ") for at in markers)
