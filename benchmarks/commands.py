"""Whole commands against their lower bounds."""

import json
import shutil
import sys
from statistics import median
from time import perf_counter

import psutil

from jsal_core.media.video_writer import FORMATS
from measuring import JSAL, LOWER_BOUNDS, alternating, heading, peak_megabytes, program, row

HD, SD = (1920, 1080), (854, 480)
_PLAIN_LOOP = """
import sys
sys.modules.update(scipy=None, cffi=None)  # as the command does
from jsal_core import Locator, read_frames
locator = Locator()
for frame in read_frames(sys.argv[1]):
    locator.update(frame.image, frame.time)
"""
_UPDATE_ALL = """
import sys
sys.modules.update(scipy=None, cffi=None)  # as the command does
from jsal_core import Locator, read_frames
for _ in Locator().update_all(read_frames(sys.argv[1])):
    pass
"""


def measure(inputs):
    out = inputs.folder

    def run(source, option, target, *more):
        return [*JSAL, "run", source, option, out / target, "--overwrite", *more]

    for method in ("fusion", "patch"):  # so that no kernel is compiled on the clock
        options = "--view=replace", "--method", method
        program(*run(inputs.video(SD, 4), "--overlay", "o.mp4", *options))()
    for table in (_against_lower_bounds, _on_two_cores, _other_outputs, _memory):
        table(inputs, run)


def _against_lower_bounds(inputs, run):
    heading("`jsal run`", "Input", "Seconds", "Lower bound", "Ratio")

    def compare(name, bound, rounds, *commands):
        works = [program(*LOWER_BOUNDS, *bound), *(program(*words) for _, words in commands)]
        least, *times = alternating(works, rounds)
        for (title, _), took in zip(commands, times, strict=True):
            figures = f"{took:.1f}", f"{bound[0]}, {least:.1f} s", f"{took / least:.2f}×"
            row(f"`{title}`", name, *figures)

    def transcode(video, name):
        kind = FORMATS[(output := inputs.folder / name).suffix]
        return "transcode", video, output, json.dumps((kind.codec, kind.pixels, kind.options))

    def each(source, target, *titles):
        return [(t, run(source, t.split()[0], target, *t.split()[1:])) for t in titles]

    video, methods = (
        inputs.looped(40),
        ("--boxes", "--boxes --method=pixel", "--boxes --method=patch"),
    )
    compare("the clip, 40 s", ["decode", video], 3, *each(video, "b.csv", *methods))
    video, views = inputs.looped(8), (f"--overlay --view={view}" for view in ("blur", "replace"))
    phone = "--overlay --view=blur --reframe --size=1080x1920"
    commands = each(video, "o.mp4", "--overlay", *views, phone, "--crop")
    compare("the clip, 8 s", transcode(video, "t.mp4"), 1, *commands)
    for option, name in (("--cutouts", "o.mov"), ("--cutouts", "o.webm"), ("--masks", "o.mp4")):
        bound, command = transcode(video, f"t{name}"), run(video, option, name)
        compare("the clip, 8 s", bound, 1, (f"{option} {name}", command))
    folder = inputs.pictures(2000)
    compare("2,000 pictures", ["imread", folder], 1, *each(folder, "b.csv", *methods[::2]))


def _on_two_cores(inputs, run):
    heading("480p, 20 s", "Seconds", "Cores busy", "Times as fast as the plain loop")
    video = inputs.video(SD, 20)
    works = {
        "A plain `Locator.update` loop": program(sys.executable, "-c", _PLAIN_LOOP, video),
        "`Locator.update_all`": program(sys.executable, "-c", _UPDATE_ALL, video),
        "`--boxes`": program(*run(video, "--boxes", "b.csv")),
    }
    if shutil.which("taskset"):
        core = min(psutil.Process().cpu_affinity())
        works["`--boxes`, on one core"] = program(
            "taskset", "-c", core, *run(video, "--boxes", "b.csv")
        )
    loads = {title: [] for title in works}

    def watched(title):
        before, began = sum(psutil.Process().cpu_times()[2:4]), perf_counter()
        works[title]()
        loads[title].append(
            (sum(psutil.Process().cpu_times()[2:4]) - before) / (perf_counter() - began)
        )

    times = alternating([lambda title=title: watched(title) for title in works], 3)
    for title, took in zip(works, times, strict=True):
        row(title, f"{took:.1f}", f"{median(loads[title]):.2f}", f"{times[0] / took:.2f}×")


def _other_outputs(inputs, run):
    heading("Against `--boxes`", "480p, 8 s", "1080p, 8 s")
    targets = {"--boxes": "b.csv", "--events": "e.csv", "--mot": "m.txt", "--coco": "c.json"}
    targets |= {"--maps": "frames", "--cutouts": "frames", "--yolo": "frames"}
    columns = []
    for video in (inputs.video(SD, 8), inputs.video(HD, 8)):
        times = []
        for option, target in targets.items():
            times += alternating([program(*run(video, option, target))], 1)
            shutil.rmtree(inputs.folder / "frames", ignore_errors=True)
        columns.append([f"{took / times[0]:.2f}×" for took in times])
    for option, *cells in list(zip(targets, *columns, strict=True))[1:]:
        row(f"`{option}`", *cells)


def _memory(inputs, run):
    heading("Peak memory, 1080p", "4 s", "40 s")
    for output in (
        ("--boxes", "b.csv"),
        ("--overlay", "o.mp4"),
        ("--cutouts", "o.mov"),
        ("--clips", "clips"),
    ):
        peaks = (peak_megabytes(*run(inputs.video(HD, seconds), *output)) for seconds in (4, 40))
        row(f"`{output[0]}`", *(f"{peak:.0f} MB" for peak in peaks))
    heading("Peak memory, 720p videos", "10", "100")
    batches = (inputs.videos((1280, 720), 1, count) for count in (10, 100))
    peaks = (peak_megabytes(*run(folder, "--overlay", "seen")) for folder in batches)
    row("`--overlay`", *(f"{peak:.0f} MB" for peak in peaks))
