"""What the game keeps of a line of chat."""

_LONGEST_CHAT = 320
_UNPRINTABLE = bytes([*range(32), *range(127, 256)])


def clean_chat(message: bytes) -> str:
    """Returns the line as a replay's reader takes it."""
    return message.strip().translate(None, _UNPRINTABLE)[:_LONGEST_CHAT].decode()


def line_to_send(text: str | bytes) -> str:
    """Returns what the live game makes of a line. It is empty if nothing is left."""
    return clean_chat(text.encode(errors="replace") if isinstance(text, str) else text).strip()
