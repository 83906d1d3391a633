"""A platform over HTTP: Softmax's Observatory, or a filmroom server."""

from filmroom.platform.remote.credentials import DEFAULT_SERVER, save_token
from filmroom.platform.remote.platform import RemotePlatform
from filmroom.platform.remote.retry import RetryPolicy

__all__ = ["DEFAULT_SERVER", "RemotePlatform", "RetryPolicy", "save_token"]
