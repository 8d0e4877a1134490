"""From detections to objects with ids: the tracker, its box filter, cuts and events."""
