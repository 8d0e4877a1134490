"""Choosing what the replace view puts behind the objects."""

from PySide6.QtWidgets import QColorDialog, QWidget

from jsal_core.errors import JsalError
from jsal_core.media.background import read_background
from jsal_core.media.stills import PICTURE_SUFFIXES
from jsal_core.rendering.style import Background

from .dialogs import ask_to_open, file_filter
from .session import Session


def ask_for_colour(window: QWidget, session: Session) -> None:
    colour = QColorDialog.getColor(parent=window, title="Background colour")
    if colour.isValid():
        _use(session, colour.name())


def ask_for_picture(window: QWidget, session: Session) -> None:
    if path := ask_to_open(window, "Background picture", file_filter("Pictures", PICTURE_SUFFIXES)):
        _use(session, str(path))


def _use(session: Session, name: str) -> None:
    try:
        session.restyle(background=Background(name, read_background(name)))
        session.show_view("replace")
    except JsalError as error:
        session.problem.emit(str(error))
