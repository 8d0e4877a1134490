"""All that touches a device or a media file."""
