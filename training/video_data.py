"""The training videos, in memory."""

from pathlib import Path

import cv2

from jsal_core import read_frames

from .data import HELD_OUT_VIDEOS, Sample, read


def read_videos(root: Path, height: int, held_out: bool = False) -> list[list[Sample]]:
    """Every frame of the DAVIS sequences for training, or those held out, with its mask, shrunk."""
    folder, videos = root / "DAVIS-train", list[list[Sample]]()
    for file in sorted((folder / "videos").iterdir()):
        if (file.stem in HELD_OUT_VIDEOS) == held_out:
            videos.append([])
            for frame in read_frames(file):
                mask_file = folder / "masks" / file.stem / f"{frame.index:05d}.png"
                planes = frame.image, read(mask_file, cv2.IMREAD_GRAYSCALE)
                scale = height / len(frame.image)
                videos[-1].append(
                    Sample(
                        *(cv2.resize(p, None, None, scale, scale, cv2.INTER_AREA) for p in planes)
                    )
                )
    return videos
