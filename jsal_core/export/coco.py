"""COCO's JSON, written as it comes, so that memory does not grow with the video."""

import json
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np

from ..errors import OutputError
from ..runtime.files import writing
from .records import Analysed, FrameRecord
from .sinks import Sink

_OPENING = {"info": {"description": "Found by JSAL"}, "categories": [{"id": 1, "name": "object"}]}


def _encoded_masks(analysed: Analysed) -> tuple[dict[str, Any], ...]:
    """The segmentation and the area of each object's annotation."""
    from pycocotools import mask as rle

    result = analysed.result

    def encoded(object_id: int) -> dict[str, Any]:
        by_columns = cv2.transpose(result.mask_of(object_id).view(np.uint8)).T
        runs = rle.encode(by_columns)
        segmentation = {"size": runs["size"], "counts": runs["counts"].decode()}
        return {"segmentation": segmentation, "area": int(np.count_nonzero(by_columns))}

    return tuple(encoded(found.id) for found in result.reported)


class CocoFile(Sink):
    """Annotations go straight to the file. Images wait in a temporary one, and follow them."""

    prepare, is_slow = staticmethod(_encoded_masks), True

    def __init__(self, path: Path, has_picture_files: bool) -> None:
        self._path, self._has_picture_files = path, has_picture_files
        self._files = ExitStack()
        self._lists: tuple[IO[str], IO[str]] | None = None  # of annotations, and of images
        self._images = self._annotations = 0
        self._is_whole = True

    def write(self, record: FrameRecord, prepared: tuple[dict[str, Any], ...]) -> None:
        self._is_whole = False
        with writing(self._path):
            annotations, images = self._lists = self._lists or self._open()
            self._images += 1
            name = (
                Path(record.source).name if self._has_picture_files else f"{record.frame:05d}.png"
            )
            size = {"width": record.size[0], "height": record.size[1]}
            when = {"frame_id": record.frame, "time": round(record.time, 6)}
            _add(images, {"id": self._images, "file_name": name, **size, **when})
            for found, mask in zip(record.objects, prepared, strict=True):
                if not mask["area"]:  # it is hidden
                    continue
                self._annotations += 1
                ids = {"id": self._annotations, "image_id": self._images, "category_id": 1}
                facts = {"bbox": found.box, "score": round(found.score, 3), "track_id": found.id}
                _add(annotations, {**ids, **facts, "iscrowd": 0, **mask})
        self._is_whole = True

    def close(self) -> None:
        """A file that could not be finished is removed, since no reader would take it."""
        if self._lists is None:
            return
        annotations, images = self._lists
        try:
            with writing(self._path), self._files:
                annotations.write('\n], "images": [')
                images.seek(0)
                shutil.copyfileobj(images, annotations)
                annotations.write("\n]}\n")
        except OutputError:
            self._is_whole = False
            raise
        finally:
            if not self._is_whole:
                self._path.unlink(missing_ok=True)

    def _open(self) -> tuple[IO[str], IO[str]]:
        images = self._files.enter_context(tempfile.TemporaryFile("w+", encoding="ascii"))  # noqa: SIM115
        annotations = self._files.enter_context(self._path.open("w", encoding="ascii"))
        annotations.write(json.dumps(_OPENING)[:-1] + ', "annotations": [')
        return annotations, images


def _add(file: IO[str], entry: dict[str, Any]) -> None:
    file.write(("," if entry["id"] > 1 else "") + "\n" + json.dumps(entry))
