"""What policies logged: crewborg's two artifact lineages, and the log as a fallback."""
