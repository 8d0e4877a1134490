"""A command's unavoidable work, as a bare program: `lower_bounds.py NAME INPUT [OUTPUT]`."""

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


_ENCODERS = {
    ".mp4": (
        "libx264",
        "yuv420p",
        {
            "preset": "veryfast",
            "crf": "20",
            "bf": "0",
            "rc-lookahead": "2",
            "x264-params": "sync-lookahead=0",
        },
    ),
    ".mov": ("prores", "yuva444p10le", {"profile": "4"}),
    ".webm": (
        "libvpx-vp9",
        "yuva420p",
        {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "7", "row-mt": "1"},
    ),
}


def transcode(path, output):
    """Decode, and encode at our encoder's settings."""
    import av

    codec, layout, options = _ENCODERS[Path(output).suffix]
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
