"""Crewrift: replays, maps, rules, artifacts and local play."""
