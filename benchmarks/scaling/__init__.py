"""Episodes a second on each executor, and the store at 100,000 episodes."""
