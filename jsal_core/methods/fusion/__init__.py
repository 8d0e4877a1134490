"""Fusion: two small networks, for appearance and for motion, under the thesis's upsampling.

`docs/fusion.md` describes the networks, their data and their limits.
"""
