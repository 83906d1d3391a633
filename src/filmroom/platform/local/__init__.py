"""The platform on this machine: a SQL store, an object store and a work queue."""

from filmroom.platform.local.game import HostedGame
from filmroom.platform.local.platform import Deployment, LocalPlatform
from filmroom.platform.local.worker import working

__all__ = ["Deployment", "HostedGame", "LocalPlatform", "working"]
