"""Adapts a plug-in written for the first release, whose `Game` had every method on one class."""

from typing import Any


class FlatGame:
    """A `Game` whose setup, engine and replay reader are all the given plug-in."""

    analysis = viewer = None

    def __init__(self, plug_in: Any) -> None:
        self.setup = self.engine = self.replay_reader = plug_in

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # pickle asks before `setup` is set
            raise AttributeError(name)
        return getattr(self.setup, name)
