"""Everything that knows a game's rules."""
