"""The one thing that a user has pointed at: its mask from clicks, and from frame to frame."""
