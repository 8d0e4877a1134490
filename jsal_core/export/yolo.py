"""A YOLO data set's labels and its description."""

from pathlib import Path

from ..runtime.files import write_atomically
from .records import Analysed, FrameRecord
from .sinks import Sink

_DESCRIPTION = b"train: images\nval: images\nnc: 1\nnames: [object]\n"


def labels(analysed: Analysed) -> bytes:
    """For each object that is seen: class 0, its centre and its size, as fractions."""
    across, down = analysed.result.size
    lines = (
        f"0 {(x + w / 2) / across:.6f} {(y + h / 2) / down:.6f} {w / across:.6f} {h / down:.6f}\n"
        for x, y, w, h in (found.box for found in analysed.result.reported if found.is_seen)
    )
    return "".join(lines).encode()


class Description(Sink):
    """data.yaml, which is written with the first frame."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_written = path, False

    def write(self, record: FrameRecord, prepared: None) -> None:
        if not self._is_written:
            write_atomically(self._path, _DESCRIPTION)
            self._is_written = True
