"""A Sprite v1 client, with which a built-in policy plays as a league player."""
