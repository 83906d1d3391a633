"""Reading, writing and re-simulating Crewrift's replay files."""
