"""Image arrays, colour spaces, resizing and edge-aware filters."""
