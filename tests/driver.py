"""Works the window as a person does: by clicks and keys."""

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu

from jsal_app.gui.export_dialog import ExportDialog
from jsal_app.gui.session import Session
from jsal_app.gui.window import Window
from jsal_core import Settings

LEFT = Qt.MouseButton.LeftButton


class Driver:
    def __init__(self, qtbot):
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        self.qtbot = qtbot
        self.session = Session(Settings())
        self.window = Window(self.session)
        qtbot.addWidget(self.window)
        self.window.show()
        self.window.resize(1280, 720)
        self.focus()

    @property
    def rendered(self):
        return self.session.rendered

    @property
    def message(self):
        return self.window.banner.label.text() if self.window.banner.isVisible() else ""

    def focus(self):
        self.window.activateWindow()
        self.window.canvas.setFocus()
        self.until(lambda: self.window.canvas.hasFocus())

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)  # it may be compiling

    def settle(self):
        """Wait until the picture answers the latest request."""
        self.until(lambda: self.rendered and self.rendered.request == self.session.request)

    def open_paused(self, path):
        self.session.open(path)
        self.session.play(False)
        self.until(lambda: self.session.frame_count)
        self.settle()

    def at_frame(self, index):
        self.until(lambda: self.rendered and self.rendered.frame.index == index)

    def press(self, keys):
        self.focus()
        QTest.keySequence(self.window.canvas, QKeySequence(keys))

    def click(self, widget, at=None):
        QTest.mouseClick(widget, LEFT, pos=at or widget.rect().center())

    def drag(self, widget, start, end):
        QTest.mousePress(widget, LEFT, pos=start)
        QTest.mouseMove(widget, (start + end) / 2)
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, LEFT, pos=end)

    def type_into(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)
        QTest.keyClick(field, Qt.Key.Key_Return)

    def menu(self, *titles, answer=None):
        """Click through the menus, and type `answer` into the file dialog that opens."""
        if answer is not None:
            QTimer.singleShot(50, lambda: self._answer(answer))
        menu = self.window.menuBar()
        for title in titles:
            action = next(a for a in menu.actions() if a.text().replace("&", "").startswith(title))
            self.click(menu, menu.actionGeometry(action).center())
            # Not `action.menu()`, after which PySide 6.9 deletes the menu.
            menus = self.window.findChildren(QMenu)
            if menu := next((m for m in menus if m.title() == action.text()), None):
                self.until(menu.isVisible)

    def export(self, kind, form, path, size=None):
        """Fill in the Export dialog. `form` is the start of a format's title."""

        def fill():
            if not isinstance(dialog := QApplication.activeModalWidget(), ExportDialog):
                return QTimer.singleShot(50, fill)
            dialog.kinds[kind].click()
            dialog.format.setCurrentIndex(
                dialog.format.findText(form, Qt.MatchFlag.MatchStartsWith)
            )
            dialog.sizes.setCurrentText(size or "Full size")
            dialog.name.setText(path.name)
            if path.is_absolute():
                dialog.folder.setText(str(path.parent))
            return dialog.accept()

        QTimer.singleShot(50, fill)
        self.menu("File", "Export")

    def on_picture(self, x, y):
        """The point of the canvas that shows this pixel of the frame."""
        target = self.window.canvas.picture_rect(self.rendered)
        across, down = self.rendered.viewport.to_shown(x, y, self.rendered.request.style.mirror)
        ratio = self.window.devicePixelRatioF()
        return QPoint(round(target.x() + across / ratio), round(target.y() + down / ratio))

    def _answer(self, path):
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QFileDialog):
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()
        else:
            QTimer.singleShot(50, lambda: self._answer(path))
