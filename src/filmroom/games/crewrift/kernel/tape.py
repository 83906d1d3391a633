"""The former name of `actions`."""

from filmroom.games.crewrift.kernel.actions import ACTION as CUE
from filmroom.games.crewrift.kernel.actions import CHAT, FLIP, INPUT, JOIN, LEAVE

__all__ = ["CHAT", "CUE", "FLIP", "INPUT", "JOIN", "LEAVE"]
