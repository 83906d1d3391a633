"""Analysis that knows Crewrift's map and tables."""
