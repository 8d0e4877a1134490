"""Whole commands against their lower bounds."""

from measuring import JSAL, LOWER_BOUNDS, alternating, heading, peak_megabytes, program, row

HD = 1920, 1080


def measure(inputs):
    out, video = inputs.folder, inputs.video(HD, 32)
    heading("`jsal run`", "Input", "Seconds", "Lower bound", "Ratio")

    def run(source, option, target, *more):
        return [*JSAL, "run", source, option, out / target, "--overwrite", *more]

    def compare(title, name, ours, lower_bound, rounds=3):
        took, least = alternating([program(*ours), program(*LOWER_BOUNDS, *lower_bound)], rounds)
        row(title, name, f"{took:.1f}", f"{lower_bound[0]}, {least:.1f} s", f"{took / least:.2f}×")

    for method in ("fusion", "patch"):  # so that no kernel is compiled on the clock
        program(*run(inputs.video((854, 480), 4), "--overlay", "o.mp4", "--method", method))()

    for options in ("", "--preset=fast", "--method=patch"):
        ours = run(video, "--boxes", "b.csv", *options.split())
        compare(f"`{f'--boxes {options}'.strip()}`", "1080p, 32 s", ours, ["decode", video])
    small = inputs.video((854, 480), 32)
    compare("`--boxes`", "480p, 32 s", run(small, "--boxes", "b.csv"), ["decode", small])
    for options in ("--overlay", "--overlay --view=blur", "--crop"):
        output, *more = options.split()
        ours, transcode = run(video, output, "o.mp4", *more), ["transcode", video, out / "t.mp4"]
        compare(f"`{options}`", "1080p, 32 s", ours, transcode, 1)
    folder = inputs.pictures(5000)
    for method in ("fusion", "patch"):
        ours = run(folder, "--boxes", "b.csv", "--method", method)
        compare(f"`--boxes --method={method}`", "5,000 pictures", ours, ["imread", folder], 1)

    heading("Peak memory, 1080p", "4 s", "40 s")
    for output in (("--boxes", "b.csv"), ("--overlay", "o.mp4")):
        peaks = (peak_megabytes(*run(inputs.video(HD, seconds), *output)) for seconds in (4, 40))
        row(f"`{output[0]}`", *(f"{peak:.0f} MB" for peak in peaks))
