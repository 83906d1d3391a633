"""Maps: the game's own two-file format, filmroom's readable one, and where to find each."""
