"""Scoring maps and boxes against masks: what `jsal eval` and the window's Truth panel do."""
