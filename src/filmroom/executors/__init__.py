"""Running a function over many jobs."""
