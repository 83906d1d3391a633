"""The rows of the game's own `expand_replay`, made here from the kernel's events."""
