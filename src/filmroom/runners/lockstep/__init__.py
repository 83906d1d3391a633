"""Process policies on a built-in engine: their processes, their sockets, and the wait for each."""
