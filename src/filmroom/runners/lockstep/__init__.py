"""Process policies on a built-in engine, in lockstep: the engine waits for each one's answer."""
