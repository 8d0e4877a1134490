"""The guides' `sh` and `python` blocks are run as written; `console` blocks are not."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from jsal_app.cli import jsal
from jsal_core import Settings
from jsal_core.media.sources import open_source
from jsal_core.settings import PARAMETERS, as_written
from samples import disc_mask, scene, write_pictures, write_video

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page, text in PAGES.items()
        for number, block in enumerate(re.findall(f"```{language}\n(.*?)```", text, re.DOTALL))
    ]


@pytest.fixture
def readers_files(here, clip):
    Path("videos").mkdir()
    for name in ("clip.mp4", "videos/clip.mp4"):
        shutil.copy(clip, name)
    write_pictures(Path("photos"), suffix=".jpg")
    for name, count in (("masks", 4), ("their-maps", 4), ("video-masks/clip", 50)):
        write_pictures(Path(name), count, disc_mask)
    Path("found.csv").write_text(next(b.values[0] for b in blocks("text") if b.id == "formats-0"))
    Path("mine.toml").write_text(blocks("toml")[0].values[0])


@pytest.mark.parametrize("block", blocks("sh"))
def test_commands(readers_files, monkeypatch, block):
    # The window has tests of its own; here it is enough that it would have something to open.
    monkeypatch.setattr("jsal_app.gui.launch.launch", lambda source, *_: open_source(source))
    for line in block.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        outcome = CliRunner().invoke(jsal, arguments, catch_exceptions=False)
        assert (program, outcome.exit_code) == ("jsal", 0), outcome.output


@pytest.mark.parametrize("block", blocks("python"))
def test_code(readers_files, block):
    exec(block, {})


def test_the_counting_example_counts_a_disc_that_crosses_its_line(here, capsys):
    write_video("clip.mp4", [scene(index) for index in range(60)])
    (block,) = (b.values[0] for b in blocks("python") if "LineZone" in b.values[0])
    exec(block, {})
    assert sorted(capsys.readouterr().out.split()) == ["0", "1"]


def test_links_lead_somewhere():
    def leads_somewhere(file, anchor):
        headings = re.findall(r"^#+ (.*)", PAGES.get(file, ""), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
        return file.exists() and anchor in ("", *anchors)

    links = [
        ((page.parent / (name or page.name)).resolve(), anchor)
        for page, text in PAGES.items()
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text)
    ]
    assert links and [link for link in links if not leads_somewhere(*link)] == []


@pytest.mark.parametrize("name", PARAMETERS)
def test_the_table_of_settings_is_true(name):
    (line,) = re.findall(rf"^\| `{name}` .*", PAGES[ROOT / "docs/tuning.md"], re.MULTILINE)
    parameter, default = PARAMETERS[name], getattr(Settings(), name)
    assert f"| {str(as_written(default)).lower()} |" in line
    choices = ("true", "false") if parameter.kind is bool else parameter.choices
    assert (", ".join(choices) or f"{parameter.low}–{parameter.high}") in line
    assert f"| {'all' if len(parameter.methods) == 3 else ', '.join(parameter.methods)} |" in line
