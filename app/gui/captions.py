"""The words over the picture."""

from collections.abc import Mapping

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from jsal_core.settings import BASELINE_TITLES, METHOD_TITLES, PARAMETERS, Settings, as_written

from ..playback.rendered_frame import RenderedFrame
from ..playback.request import Request


def pane_labels(request: Request, milliseconds: Mapping[str, float]) -> list[str]:
    """For each pane, what sets it apart; nothing for a lone pane that shows the main method."""
    live, pinned = request.settings, request.b_side
    preview = f"{METHOD_TITLES[request.preview]} map" if request.preview else ""
    if pinned is None:
        return [f"{preview}\n{_parameters_of(request.preview, live)}" if request.preview else ""]

    def label(side: str, stage: str, settings: Settings, other: Settings | str) -> str:
        time = f"{milliseconds[stage if live != pinned else 'analyse']:.1f} ms"
        title = f"{side}   {preview or f'{METHOD_TITLES[settings.method]}, {time}'}"
        method = request.preview or settings.method
        lines = _differences(settings, other, method) if isinstance(other, Settings) else []
        return "\n".join([title, *lines])

    first = label("A", "analyse", live, pinned)
    if isinstance(pinned, str):
        return [first, f"B   {BASELINE_TITLES[pinned]}, {milliseconds['b_side']:.1f} ms"]
    hint = "\nThe same as A. Move a slider, or choose a method." if live == pinned else ""
    return [first, label("B", "b_side", pinned, live) + hint]


def following_line(rendered: RenderedFrame) -> str:
    if not rendered.request.prompts:
        return ""
    if rendered.analysed.is_waiting:
        return "Following it to this frame…"
    result = rendered.result
    state = f"Following #{result.followed}" if result.box else "The followed thing is not in view"
    return f"{state}\nClick adds, right click removes, Ctrl+Z undoes, Esc stops"


def _parameters_of(method: str, settings: Settings) -> str:
    own = (name for name, parameter in PARAMETERS.items() if parameter.thesis_method == method)
    return ",  ".join(_value(settings, name) for name in own)


def _differences(settings: Settings, other: Settings, method: str) -> list[str]:
    return [
        _value(settings, name)
        for name, parameter in PARAMETERS.items()
        if name != "method"
        and method in parameter.methods
        and getattr(settings, name) != getattr(other, name)
    ]


def _value(settings: Settings, name: str) -> str:
    value = getattr(settings, name)
    words = ("off", "on")[value] if isinstance(value, bool) else as_written(value)
    return f"{PARAMETERS[name].label} {words}"


def caption_height(painter: QPainter, text: str) -> int:
    """With its margins, if it is not wrapped."""
    return (text.count("\n") + 1) * QFontMetrics(_font(painter)).lineSpacing() + 24 if text else 0


def _font(painter: QPainter) -> QFont:
    font = QFont(painter.font())
    font.setPixelSize(max(painter.fontInfo().pixelSize() + 2, painter.window().height() // 42))
    font.setWeight(QFont.Weight.Medium)
    return font


def paint_caption(
    painter: QPainter, text: str, within: QRectF, alignment: Qt.AlignmentFlag
) -> None:
    """On a dark plate, larger on a large picture."""
    if not text:
        return
    painter.save()
    painter.setFont(_font(painter))
    flags = alignment | Qt.TextFlag.TextWordWrap
    place = painter.boundingRect(within.adjusted(19, 15, -19, -15), flags, text)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(18, 20, 24, 215))
    painter.drawRoundedRect(place.adjusted(-9, -5, 9, 5), 6, 6)
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(place.adjusted(0, 0, 1, 0), flags, text)
    painter.restore()
