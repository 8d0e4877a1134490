"""Trains fusion's two networks. `python -m training --help` lists the options."""
