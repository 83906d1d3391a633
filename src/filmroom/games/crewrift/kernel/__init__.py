"""The rules of Crewrift, compiled by Numba: arrays in, arrays out, no I/O.

One `step` both re-simulates (`playback`) and plays (`live`). Compiled code checks no bounds, so
every index that comes from a replay or a policy is checked where it enters.
"""
