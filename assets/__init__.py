"""The demo clip and the icon. Installed as `jsal_assets`."""
