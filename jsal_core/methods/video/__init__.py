"""Fusion on video: motion, memory, and the shot that joins them with appearance."""
