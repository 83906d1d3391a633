"""The rows of the game's own `expand_replay`, made from true events in place of state diffs."""
