"""The files that go to a journal or to another plotting program, and the views in a notebook."""

import io
import json
import re
import shutil
import subprocess
import warnings
from html.parser import HTMLParser
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from matplotlib.image import imread

from phasediag import InputError, Machine
from phasediag.plotting.settings import asked_size, styled
from phasediag.plotting.style import RECORD, new_figure, opaque
from phasediag.runtime.report import Section, Table, as_html


def test_pdf_and_eps_embed_truetype(cli, caplog):
    flags = ("--size", "3.375x3", "--no-caption", "--sigma", 0.9, "--x", "w=0:2")
    assert cli("diagram", *flags, "-o", "d.pdf", "-o", "d.eps").status == 0
    pdf, eps = Path("d.pdf").read_bytes(), Path("d.eps").read_text(encoding="latin-1")
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert set(re.findall(r"/FontType (\d+)", eps)) == {"42"}
    assert b"/MediaBox [ 0 0 243 216 ]" in pdf and "%%BoundingBox: 0 0 243 216" in eps
    assert "transparency" not in caplog.text
    pieces = [line.removeprefix(RECORD) for line in eps.splitlines() if line.startswith(RECORD)]
    assert Machine(**json.loads("".join(pieces))["machine"]) == Machine(sigma=0.9)


def test_computer_modern_is_embedded_without_a_remark(caplog):
    with matplotlib.rc_context({"mathtext.fontset": "cm"}):
        figure = new_figure()
        figure.text(0.5, 0.5, r"$\sigma$")
        figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert b"cmmi10" in pdf.getvalue().lower() and not caplog.text


@pytest.mark.parametrize("where", ["style", "matplotlibrc"])
def test_the_users_own_font_type_is_kept(where, tmp_path, monkeypatch):
    (path := tmp_path / where).write_text("ps.fonttype: 3  # matplotlib's default\n")
    monkeypatch.setenv("MATPLOTLIBRC", str(tmp_path))
    with styled(style=path if where == "style" else None):
        assert font_types(tmp_path / "a.eps") == {"3"}


def test_an_opentype_font_is_not_embedded_as_truetype(tmp_path):
    """matplotlib ships no font with PostScript outlines, so one is built."""
    builder, pen = FontBuilder(1000, isTTF=False), T2CharStringPen(500, None)
    pen.moveTo((0, 0)), pen.lineTo((400, 0)), pen.lineTo((200, 700)), pen.closePath()
    glyphs = [".notdef", "A"]
    builder.setupGlyphOrder(glyphs)
    builder.setupCharacterMap({ord("A"): "A"})
    builder.setupCFF("Wedge", {}, dict.fromkeys(glyphs, pen.getCharString()), {})
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (500, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Wedge", "styleName": "Regular"})
    builder.setupOS2(), builder.setupPost(), builder.save(font := tmp_path / "wedge.otf")
    path = tmp_path / "a.eps"
    with styled(style={"ps.fonttype": 42}), warnings.catch_warnings(action="ignore"):
        assert font_types(path, font=font) == {"3"}
    if shutil.which("gs"):
        subprocess.run(["gs", "-q", "-dBATCH", "-dNOPAUSE", "-sDEVICE=nullpage", path], check=True)


def font_types(path, **text):
    figure = new_figure()
    figure.text(0.5, 0.5, "A", **text)
    figure.savefig(path)
    return set(re.findall(r"/FontType (\d+)", path.read_text(encoding="latin-1")))


def test_a_faint_line_stays_faint_without_transparency():
    with styled(style="grayscale"):  # Its figure is grey, and its axes are white.
        figure = new_figure()
    [line] = figure.add_subplot().plot([0, 1], color="blue", alpha=0.25)
    with opaque(figure):
        assert (line.get_color(), line.get_alpha()) == ((0.75, 0.75, 1), None)
    assert (line.get_color(), line.get_alpha()) == ("blue", 0.25)


def test_dat_has_one_blank_row_between_lines(usual, tmp_path):
    usual.save(path := tmp_path / "d.dat")
    blocks = path.read_text().split("\n\n")
    assert len(blocks) == len(usual.lines) == 4 and "\n\n\n" not in path.read_text()
    for number, (block, line) in enumerate(zip(blocks, usual.lines, strict=True)):
        x, y, *rest = np.loadtxt(block.splitlines()).T
        assert np.array_equal([x, y], [line.x, line.y]) and f'"{line.kind}"' in block
        assert [r[0] for r in rest] == [number, 2, line.replica_symmetric, line.approximate]


def test_a_style_file_holds_for_one_command(cli):
    Path("my.mplstyle").write_text("figure.facecolor: yellow\nsavefig.dpi: 40  # a draft\n")
    flags = ("--style", "my.mplstyle", "--size", "4x3", "--no-legend", "--no-caption")
    assert cli("diagram", *flags).status == 0
    picture = imread("diagram.png")
    assert picture.shape[:2] == (120, 160) and list(picture[-1, 0]) == [1, 1, 0, 1]
    assert matplotlib.rcParams["savefig.dpi"] == "figure" and asked_size() == ()


@pytest.mark.parametrize(
    ("size", "inches"),
    [
        (3.375, (3.375,)),
        ((3.375, 3), (3.375, 3)),
        (" 3.375 X 3 ", (3.375, 3)),
        ("3.375,2.5", (3.375, 2.5)),
        ("86x60mm", (86 / 25.4, 60 / 25.4)),
        ("246pt", (246 / 72.27,)),
    ],
)
def test_sizes(size, inches):
    with styled(size):
        assert asked_size() == pytest.approx(inches)
        assert new_figure(4, 2).get_figheight() == pytest.approx((*inches, inches[0] / 2)[1])


@pytest.mark.parametrize(
    ("flag", "value", "cause"),
    [
        ("--size", "wide", "like 3.375"),
        ("--size", "3,375", "decimal point"),
        ("--size", "86", "86mm"),
        ("--size", "-3x3", "each side"),
        ("--style", "gglot", "ggplot"),
        ("--style", "this.style", "neither a file"),
        ("--style", "font.size: big", "font.size"),
        ("--style", "axes.prop_cycle: open('ran', 'w')", "prop_cycle"),
    ],
)
def test_a_bad_size_or_style_is_refused(cli, flag, value, cause):
    if ": " in value:
        Path("style").write_text(value)
    run = cli("diagram", flag, "style" if ": " in value else value)
    assert (run.status, run.out) == (2, "") and cause in run.err
    assert {path.name for path in Path().iterdir()} <= {"style"}


def test_a_style_file_gives_latex_no_code(tmp_path):
    (path := tmp_path / "s").write_text("text.latex.preamble: \\input{other}\nfont.size: 9")
    with pytest.warns(UserWarning, match="ignored"), styled(style=path):
        assert [matplotlib.rcParams[k] for k in ("text.latex.preamble", "font.size")] == ["", 9]
    path.write_text("# nothing\n")
    with pytest.raises(InputError, match="no setting"), styled(style=path):
        pass


def test_a_notebook_shows_a_diagram_as_its_picture(usual):
    assert usual._repr_png_().startswith(b"\x89PNG")


def test_text_in_a_notebook_stays_text():
    words, text = [], "<b>&amp;</b>"
    parser = HTMLParser()
    parser.handle_data = words.append
    parser.feed(
        as_html(
            Section(text, [Table([(text, [text]), ("q", [f"{i / 8:g}" for i in range(20)])]), text])
        )
    )
    assert words[:3] + words[-1:] == [text] * 4
    assert words[4].startswith("0, 0.125, ") and ", …, " in words[4]
