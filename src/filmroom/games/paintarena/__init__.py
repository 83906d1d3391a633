"""Paint Arena, Coworld's reference game: the worked example of a game that runs as processes."""
