"""A source, through the Locator, to files: what `jsal run` and the window's Export do."""
