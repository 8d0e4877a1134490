"""Whole commands against their floors."""

import sys

from measuring import FLOORS, JSAL, alternating, heading, peak_megabytes, program, row

HD, UHD = (1920, 1080), (3840, 2160)


def measure(inputs):
    out, minute = inputs.folder, inputs.video(HD, 60)
    heading("Command", "Input", "Floor", "Seconds", "Floor's", "Ratio")

    def compare(titles, ours, floor, rounds=3):
        took, least = alternating([program(*ours), program(*floor)], rounds)
        row(*titles, f"{took:.2f}", f"{least:.2f}", f"{took / least:.2f}×")

    def run(source, option, target, *more):
        return [*JSAL, "run", source, option, out / target, "--overwrite", *more]

    for method in ("fusion", "patch", "pixel"):  # so that no kernel is compiled on the clock
        program(*run(inputs.video((160, 120), 4), "--overlay", "o.mp4", "--method", method))()
    numpy = [sys.executable, "-c", "import numpy"]
    compare(("`--help`", "", "import numpy"), [*JSAL, "--help"], numpy, 15)

    for method in ("fusion", "patch", "pixel"):
        ours = run(minute, "--boxes", "b.csv", "--method", method)
        compare(
            (f"`run --boxes`, {method}", "1080p, 60 s", "decode"), ours, [*FLOORS, "decode", minute]
        )
    for name, size, seconds in (
        ("4K", UHD, 20),
        ("portrait 1080p", HD[::-1], 20),
        ("480p", (854, 480), 60),
        ("160×120", (160, 120), 60),
    ):
        video = inputs.video(size, seconds)
        titles = "`run --boxes`", f"{name}, {seconds} s", "decode"
        compare(titles, run(video, "--boxes", "b.csv"), [*FLOORS, "decode", video])

    transcode = [*FLOORS, "transcode", minute, out / "floor.mp4"]
    for method in ("fusion", "patch"):
        titles = f"`run --overlay`, {method}", "1080p, 60 s", "decode, encode"
        compare(titles, run(minute, "--overlay", "o.mp4", "--method", method), transcode, 1)
    crop = run(minute, "--crop", "c.mp4")
    compare(("`run --crop`", "1080p, 60 s", "decode, encode"), crop, transcode, 1)
    compare(("`run --crop`", "1080p, 60 s", "decode, crop, encode"), crop, [*transcode, 9 / 16], 1)
    short = inputs.video(HD, 8)
    for option in ("--maps", "--masks"):
        titles = f"`run {option}`", "1080p, 8 s", "decode, write PNG"
        compare(
            titles,
            run(short, option, option[2:]),
            [*FLOORS, "write_greys", short, out / "greys"],
            1,
        )

    many, fewer, photo = inputs.pictures(10_000), inputs.pictures(1000), inputs.photo()
    for method in ("patch", "fusion"):
        ours = run(many, "--boxes", "b.csv", "--method", method)
        compare(
            (f"`run --boxes`, {method}", "10,000 pictures", "imread"),
            ours,
            [*FLOORS, "imread", many],
        )
    copy = [*FLOORS, "copy_pictures", photo, out / "copies"]
    compare(
        ("`run --overlay`", "24-megapixel photo", "imread, imwrite"),
        run(photo, "--overlay", "o.jpg"),
        copy,
    )
    program(*run(fewer, "--masks", "truth"))()
    evaluate, read_both = (
        [*JSAL, "eval", fewer, out / "truth"],
        [*FLOORS, "imread", fewer, out / "truth"],
    )
    compare(("`eval`", "1,000 pictures", "imread"), evaluate, read_both)
    compare(
        ("`eval --sweep`, 4 values", "1,000 pictures", "`eval`"),
        [*evaluate, "--sweep=scales=1,2,3,4"],
        evaluate,
        1,
    )

    heading("Ten times the input", "Time", "Memory", "Peak MB")
    for title, small, large, output in (
        (
            "`run --boxes`, 1080p, 20 s to 200 s",
            inputs.video(HD, 20),
            inputs.video(HD, 200),
            ("--boxes", "b.csv"),
        ),
        (
            "`run --overlay`, 1080p, 8 s to 80 s",
            short,
            inputs.video(HD, 80),
            ("--overlay", "o.mp4"),
        ),
        ("`run --boxes`, 1,000 to 10,000 pictures", fewer, many, ("--boxes", "b.csv")),
    ):
        peaks = []
        works = [
            lambda s=s, o=output, p=peaks: p.append(peak_megabytes(*run(s, *o)))
            for s in (small, large)
        ]
        quick, slow = alternating(works, 1)
        row(title, f"{slow / quick:.1f}×", f"{peaks[1] / peaks[0]:.2f}×", f"{peaks[1]:.0f}")
