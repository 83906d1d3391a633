"""Signed, expiring links, for URLs that must work without a token."""

import hmac
import math
import time
from urllib.parse import quote

from filmroom.platform.errors import ForbiddenError
from filmroom.platform.local import LocalPlatform


class SignedLinks:
    """Makes and checks grants: the signed part of a URL, which stands in for one user's token.

    A grant is for one subject, such as a file. It adds no rights: access is checked again as that
    user, and it ends with the user's last token. Its form is `<user>~<expiry>~<signature>`.
    """

    def __init__(self, platform: LocalPlatform, seconds: float, *, needs_token: bool) -> None:
        self._platform = platform
        self._seconds = seconds
        self._needs_token = needs_token

    def expiry(self) -> int:
        """Returns when a grant issued now ends. It moves in steps, so that URLs can be cached."""
        step = max(1, int(self._seconds // 4))
        return math.ceil((time.time() + self._seconds) / step) * step

    def issue(self, user: str, *subject: str) -> str:
        """Returns a grant for this subject."""
        expires = str(self.expiry())
        return f"{quote(user)}~{expires}~{self._platform.signature(user, expires, *subject)}"

    def redeem(self, grant: str, *subject: str) -> str:
        """Returns the grant's user. Raises `ForbiddenError` unless it is valid for this subject."""
        user, expires, signature, *_ = (*grant.split("~", 2), "", "")
        expected = self._platform.signature(user, expires, *subject)
        if not hmac.compare_digest(signature.encode(), expected.encode()):
            raise ForbiddenError("This link is not valid.")
        if int(expires) < time.time():
            raise ForbiddenError("This link has expired. Ask for a new one.")
        if self._needs_token and not self._platform.tokens.admits(user):
            raise ForbiddenError("This link was made for a user whose access has been revoked.")
        return user
