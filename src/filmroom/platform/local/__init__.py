"""The platform on this machine: a SQL store, an object store and a work queue."""

from filmroom.platform.local.game import HostedGame
from filmroom.platform.local.platform import LocalPlatform
from filmroom.platform.local.policies import HOUSE, PolicyVersion
from filmroom.platform.local.worker import working

__all__ = ["HOUSE", "HostedGame", "LocalPlatform", "PolicyVersion", "working"]
