"""The work that a command cannot avoid, as a bare program: `floors.py NAME INPUT [OUTPUT]`."""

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


def transcode(path, output, aspect=None):
    """Decode and encode at our encoder's settings; with `aspect`, only a centre crop."""
    import av
    import av.filter

    with av.open(output, "w") as file:
        stream = graph = None
        for index, frame in enumerate(decoded(path)):
            if aspect:
                if graph is None:
                    graph = av.filter.Graph()
                    source = graph.add_buffer(
                        None, frame.width, frame.height, frame.format, None, frame.time_base
                    )
                    width = 2 * round(frame.height * float(aspect) / 2)
                    crop = graph.add("crop", f"{width}:{frame.height}")
                    graph.link_nodes(source, crop, graph.add("buffersink")).configure()
                graph.vpush(frame)
                frame = graph.vpull()
            if stream is None:
                options = {"preset": "veryfast", "crf": "20", "bf": "0", "rc-lookahead": "2"}
                stream = file.add_stream(
                    "libx264", 25, options, width=frame.width, height=frame.height
                )
                stream.codec_context.thread_type = "FRAME"
            frame.pts, frame.time_base, frame.pict_type = index, 1 / stream.average_rate, 0
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


def write_greys(path, folder):
    """Decode, and save each frame's brightness as a PNG."""
    import cv2

    Path(folder).mkdir(exist_ok=True)
    for index, frame in enumerate(decoded(path)):
        cv2.imwrite(f"{folder}/{index:05d}.png", frame.to_ndarray(format="gray"))


def imread(*folders):
    import cv2

    cv2.setNumThreads(1)
    for folder in folders:
        for file in Path(folder).iterdir():
            cv2.imread(str(file))


def copy_pictures(folder, output):
    import cv2

    Path(output).mkdir(exist_ok=True)
    for file in Path(folder).iterdir():
        cv2.imwrite(f"{output}/{file.name}", cv2.imread(str(file)))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
