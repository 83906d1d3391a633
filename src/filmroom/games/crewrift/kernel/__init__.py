"""The rules of Crewrift, compiled by Numba: arrays in, arrays out, no I/O.

`playback` re-simulates and `live` plays, both with `step`. Compiled code checks no bounds, so
every index that comes from a replay or a policy is checked where it enters.
"""
