import pytest
from PySide6.QtCore import QSettings

from driver import Driver


@pytest.fixture
def ui(qtbot, here):
    """A real window, with its own empty preferences."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(here / "config"))
    driver = Driver(qtbot)
    yield driver
    driver.window.close()
