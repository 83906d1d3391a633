"""Reads the checkout of a league player, without running it, and makes a lab for it.

See docs/league-knobs.md.
"""

from filmroom.games.crewrift.league_player.writing import write_player_lab

__all__ = ["write_player_lab"]
