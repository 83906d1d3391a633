"""Any Coworld game, known only by its manifest and the files that it writes."""
