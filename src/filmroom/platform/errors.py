"""The errors that a platform raises, each with its HTTP status."""

from filmroom.errors import FilmroomError


class PlatformError(FilmroomError):
    """A platform could not do what was asked."""

    status = 500


class RejectedError(PlatformError):
    """The request is malformed, or asks for something that this platform does not offer."""

    status = 400


class UnauthorizedError(PlatformError):
    """The token is missing, unknown or revoked."""

    status = 401


class SessionExpiredError(UnauthorizedError):
    """A player's session is over. The user's own token must not stand in for it."""


class OutOfCreditsError(PlatformError):
    """The caller's credits do not cover the batch."""

    status = 402


class ForbiddenError(PlatformError):
    """The caller can see the item, but it belongs to someone else."""

    status = 403


class NotFoundError(PlatformError):
    """The item does not exist, or is hidden from the caller, who cannot tell which."""

    status = 404


class ConflictError(PlatformError):
    """The request does not fit the present state: a finished batch, or another feed's cursor."""

    status = 409


class SelectionError(ConflictError):
    """A private batch seats a policy whose owner allows only batches that they can see.

    Attributes:
        answer: All that the server said, which may name the policy.
    """

    def __init__(self, message: str, answer: str = "") -> None:
        super().__init__(message)
        self.answer = answer


class CursorExpiredError(PlatformError):
    """The feed's cursor is too old. Only a new snapshot helps."""

    status = 410


class UnreachableError(PlatformError):
    """Every attempt met a temporary fault: no connection, a rate limit or a server error."""

    status = 503


class DeadlineError(PlatformError):
    """The caller's deadline came, or would come, before an answer."""

    status = 504


class TransferError(PlatformError):
    """A stored file could not be read.

    Attributes:
        http_status: What storage answered, if it did.
    """

    def __init__(self, message: str, http_status: int | None = None) -> None:
        super().__init__(message)
        self.http_status = http_status

    @property
    def link_is_stale(self) -> bool:
        """Whether a fresh manifest entry may succeed where this one failed."""
        return self.http_status in (403, 404, 412)
