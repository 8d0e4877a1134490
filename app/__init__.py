"""The command line and the window. Installed as `jsal_app`."""
