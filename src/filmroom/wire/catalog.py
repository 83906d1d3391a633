"""What a platform says about its users, policies and games."""

from typing import Any
from uuid import UUID

from filmroom.wire.base import Shape


class ServedLab(Shape):
    """The lab that a filmroom server serves. Only callers on its machine are told where it is."""

    folder: str | None = None
    inode: int | None = None


class Identity(Shape):
    """The user that a token belongs to. `filmroom_lab` is filmroom's own addition."""

    user_email: str
    name: str | None = None
    subject_type: str = "user"
    subject_id: str | None = None
    owner_user_id: str | None = None
    filmroom_lab: ServedLab | None = None


class PolicyVersionRow(Shape):
    """A policy version, without its code."""

    id: UUID
    name: str
    version: int


class PolicyVersionPage(Shape):
    """Policy versions, the newest first."""

    entries: list[PolicyVersionRow]
    next_cursor: str | None = None


class Coworld(Shape):
    """One version of a game, with its manifest."""

    id: str
    name: str
    version: str
    manifest: dict[str, Any]


class ViewerSession(Shape):
    """The address of a page that shows a replay. It is signed, and needs no token."""

    viewer_url: str
    ready: bool
