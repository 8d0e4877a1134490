"""Views and annotations, for the window and for export."""
