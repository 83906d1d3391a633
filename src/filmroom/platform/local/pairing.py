"""Checking that all who share a store use the same game and the same object store."""

import sqlalchemy as sa

from filmroom._util.files import write_atomically
from filmroom.errors import InputError
from filmroom.platform.errors import NotFoundError
from filmroom.platform.local.objects import Objects
from filmroom.platform.local.store import Store
from filmroom.platform.local.tables import pairing


def check_pairing(store: Store, objects: Objects, game: str) -> None:
    """The first to open a store writes a marker among its objects, which all others must find.

    Otherwise a worker could finish episodes whose files nobody else can read.
    """
    folder = f"stores/{store.sign('objects').hex()[:16]}"
    if not store.read(sa.select(pairing)):
        with store.writing() as (connection, _):
            if not connection.scalar(sa.select(pairing.c.game)):
                write_atomically(objects.workspace(folder) / "game", game)
                objects.publish(folder)
                connection.execute(pairing.insert().values(game=game, objects=objects.address))
    [paired] = store.read(sa.select(pairing))
    if paired.game != game:
        raise InputError(
            f"The store {store.name} is for {paired.game}, not {game}. Give each game its own."
        )
    try:
        next(objects.read(f"{folder}/game"))
    except NotFoundError:
        raise InputError(
            f"The store {store.name} first kept its files in {paired.objects}, and "
            f"{objects.address} here is not that place. Set `objects` to it, or copy it here."
        ) from None
