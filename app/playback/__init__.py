"""The threads behind the window. They know nothing of Qt."""
