"""Policy versions: their source files, their knobs and their numbers."""
