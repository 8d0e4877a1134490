"""From a map to regions, from regions to tracks, and from tracks to a crop."""
