"""From maps to objects with ids: regions, the tracker, its box filter and cut detection."""
