"""The local platform over HTTP, by the Observatory's routes, with tokens and ownership."""

from filmroom.server.app import create_app
from filmroom.server.context import OwnViewer, ServerSettings
from filmroom.server.hosting import Host

__all__ = ["Host", "OwnViewer", "ServerSettings", "create_app"]
