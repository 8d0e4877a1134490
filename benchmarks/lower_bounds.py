"""A command's unavoidable work, as a bare program: `lower_bounds.py NAME ARGUMENT...`."""

import json
import sys
from pathlib import Path


def decoded(path):
    import av

    with av.open(path) as file:
        file.streams.video[0].codec_context.thread_type = "AUTO"
        yield from file.decode(video=0)


def decode(path):
    for _ in decoded(path):
        pass


def transcode(path, output, encoder):
    """Decode, and encode. `encoder` is the codec, the pixel format and the options, in JSON."""
    import av

    codec, layout, options = json.loads(encoder)
    with av.open(output, "w") as file:
        stream = None
        for index, frame in enumerate(decoded(path)):
            if stream is None:
                stream = file.add_stream(
                    codec, 25, options, width=frame.width, height=frame.height, pix_fmt=layout
                )
                stream.codec_context.thread_type = "FRAME"
            frame.pts, frame.time_base, frame.pict_type = index, 1 / stream.average_rate, 0
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


def imread(folder):
    import cv2

    cv2.setNumThreads(1)
    for file in Path(folder).iterdir():
        cv2.imread(str(file))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
