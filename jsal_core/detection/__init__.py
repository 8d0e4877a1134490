"""From a map to the objects in one frame: its regions, and for fusion a close-up of each."""
