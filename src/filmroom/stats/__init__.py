"""Statistics as pure functions over arrays. Nothing here depends on a game or on storage."""
