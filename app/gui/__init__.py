"""The window: one file a widget, and no image processing. All of it runs on the GUI thread."""
