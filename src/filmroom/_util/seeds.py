"""Random seeds that follow from other values, and are the same in every release."""

from filmroom._util.files import digest_of


def seed_from(*parts: object) -> int:
    """Returns a seed of 31 bits, from the hash of these JSON values."""
    return int(digest_of(parts), 16) % 2**31
