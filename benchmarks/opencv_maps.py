"""Write an OpenCV method's maps: `opencv_maps.py spectral|fine PICTURES OUTPUT`."""

import sys
from pathlib import Path

from jsal_core import read_frames
from jsal_core.media.stills import write_picture
from jsal_core.methods.opencv import baseline_saliency

if __name__ == "__main__":
    name, pictures, folder = sys.argv[1:]
    Path(folder).mkdir(exist_ok=True)
    for frame in read_frames(pictures):
        write_picture(
            Path(folder, f"{Path(frame.source).stem}.png"), baseline_saliency(name, frame.image)
        )
