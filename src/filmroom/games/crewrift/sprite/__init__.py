"""Sprite v1, the protocol between the game and its players. Frames are exact, but have no art."""
