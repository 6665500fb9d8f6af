"""A diagram as a journal wants it: in one column, in the author's style, with no line hidden."""

from dataclasses import replace

import matplotlib
import numpy as np
import pytest
import shapely
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import same_color, to_rgba
from matplotlib.figure import Figure

from phasediag import InputError
from phasediag.plotting.diagram import diagram_figure
from phasediag.plotting.names import _place_for
from phasediag.plotting.settings import styled
from phasediag.plotting.style import new_figure

COLUMN = 3.375


def axes(**options):
    return Figure(layout="constrained", **options).add_subplot()


def entries(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def names(ax):
    return [text for text in ax.texts if text.get_visible()]


def crossed(ax):
    """The names that a line runs through, by matplotlib's own geometry."""
    paths = [line.get_transform().transform_path(line.get_path()) for line in ax.lines]
    return [
        text.get_text()
        for text in names(ax)
        if any(len(p) and p.intersects_bbox(text.get_window_extent(), False) for p in paths)
    ]


@pytest.mark.parametrize("made", ["constrained", "plain", "resized"])
def test_one_column_holds_everything(deep, made):
    if made == "resized":
        ax = diagram_figure(deep).axes[0]
        ax.figure.set_size_inches(COLUMN, 3)
    else:
        figure = Figure((COLUMN, 3), layout=None if made == "plain" else made)
        ax = deep.plot(figure.add_subplot())
    ax.figure.draw_without_rendering()
    whole = ax.figure.get_tightbbox()
    assert whole.x0 >= 0 and whole.y0 >= 0 and whole.x1 <= COLUMN and whole.y1 <= 3
    assert ax.get_position().width > 0.7 and ax.get_position().height > 0.5
    assert ax.get_legend().get_window_extent().y1 < ax.xaxis.label.get_window_extent().y0
    assert min(text.get_fontsize() for text in [*names(ax), *ax.get_legend().texts]) >= 7
    assert ax.get_legend().get_window_extent().height < 0.14 * ax.figure.bbox.height
    assert {text.get_text() for text in names(ax)} == {"P", "SG", "F", "CM"}
    assert all(deep.phase_at(*text.get_position()) == text.get_text() for text in names(ax))
    assert not crossed(ax)


def keys(legend):
    return dict(zip((t.get_text() for t in legend.texts), legend.legend_handles, strict=True))


def test_the_legend_shows_each_line_as_it_is_drawn(usual):
    lines = [replace(line, order=1) if line.approximate else line for line in usual.lines]
    ax = replace(usual, lines=lines).plot(axes(), lw=2)
    drawn, shown = (
        {(to_rgba(x.get_color(), x.get_alpha()), x.get_lw(), x.get_ls()) for x in group}
        for group in (
            [line for line in ax.lines if len(line.get_xdata()) > 1],
            [line for line in ax.get_legend().get_lines() if line.get_ls() != "None"],
        )
    )
    assert drawn == shown and all(colour[3] == 1 for colour, _, _ in drawn)
    assert "first order (approx.)" in entries(ax) and "first order" not in entries(ax)


def test_the_key_to_a_metastable_state_has_its_colour_on_the_page(usual):
    glass = next(region for region in usual.regions if region.phase == "SG")
    ax = replace(usual, metastable=[replace(glass, phase="F")]).plot(axes(), labels=False)
    [region] = [patch for patch in ax.patches if "metastable" in str(patch.get_gid())]
    colour = keys(ax.get_legend())["F metastable"].get_facecolor()
    assert colour == region.get_facecolor() and colour[3] == 1


def test_a_narrow_legend_has_a_key_to_each_region_without_a_name(usual):
    ax = usual.plot(axes(figsize=(COLUMN, 3)), labels=["F"])
    assert entries(ax)[:3] == ["P", "SG", r"RSB$\dagger$"]
    assert entries(ax)[-1] == r"$\dagger$ approximate"


@pytest.mark.parametrize("layout", ["constrained", "tight", None])
def test_panels_share_one_legend(usual, deep, layout):
    figure = Figure((6.75, 3), layout=layout)
    left, right = figure.subplots(1, 2)
    usual.plot(left, legend="figure", caption=False, labels=False)
    deep.plot(right, caption=False, labels=False)
    figure.draw_without_rendering()
    [legend] = figure.legends
    assert not left.get_legend() and not right.get_legend()
    assert [name.split(":")[0] for name in keys(legend)][:4] == ["P", "SG", "F", "CM"]
    assert len(keys(legend)) == len(legend.texts)
    assert legend.get_window_extent().y1 <= left.xaxis.label.get_window_extent().y0


def test_names_move_off_lines_that_come_later(usual, quiet):
    ax = usual.plot(axes())
    ax.figure.draw_without_rendering()
    quiet.plot(ax)
    ax.plot(*np.transpose([text.get_position() for text in names(ax)]))
    assert len(crossed(ax)) == len(names(ax)) == 4
    ax.figure.draw_without_rendering()
    assert len(names(ax)) == 4 and not crossed(ax)
    assert all(usual.phase_at(*text.get_position()) == text.get_text() for text in names(ax))


def test_names_follow_a_zoom_but_stay_where_the_user_puts_them(usual):
    ax = usual.plot(axes(), legend=False)
    ax.set(xlim=(1.5, 3), ylim=(1.2, 2))
    [moved] = [text for text in ax.texts if text.get_text() == "SG"]
    moved.set_position((2, 1.5))
    ax.figure.draw_without_rendering()
    assert moved.get_position() == (2, 1.5)
    assert sorted(text.get_text() for text in names(ax)) == ["F", "P", "SG"]
    assert all(ax.bbox.containsy(text.get_window_extent().y0) for text in names(ax))


def test_a_name_of_the_users_with_no_room_is_called_out(deep):
    ax = deep.plot(axes(figsize=(COLUMN, 3)), labels={"F": "one mode condensed", "P": ""})
    ax.figure.draw_without_rendering()
    assert {text.get_text() for text in names(ax)} == {"one mode condensed", "SG", "CM"}
    assert "one mode condensed" in entries(ax)
    [leader] = [line for line in ax.lines if line.get_markevery() and len(line.get_xdata())]
    assert deep.phase_at(*leader.get_xydata()[0]) == "F" and not crossed(ax)


@pytest.mark.parametrize("order", [1, -1])
def test_an_overlay_claims_no_units_that_one_diagram_lacks(usual, quiet, order):
    ax = axes()
    for d in [quiet, usual][::order]:
        d.plot(ax, label="a", legend=False, caption=not ax.lines)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("$w$", "$T$")
    assert "RBM" in ax.get_title("left") and "sigma" not in ax.get_title("left")


def test_the_axes_of_a_family_are_text_and_have_no_units(usual):
    across = usual.x_axis._replace(name=r"$\oops$ & a_b")
    ax = replace(usual, x_axis=across, varied=("w", "kappa")).plot(axes(), legend=False)
    ax.figure.draw_without_rendering()
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"\$\oops\$ & a_b", "temperature")
    assert "T=1" in ax.get_title("left") and "kappa" not in ax.get_title("left")


def test_keywords_reach_the_lines(usual):
    for spelling in ("color", "colour", "c"):
        ax = usual.plot(axes(), lw=2, ls=":", caption=False, legend=False, **{spelling: "red"})
        lines = [line for line in ax.lines if len(line.get_xdata()) > 1]
        assert len(lines) == len(usual.lines) and not ax.patches and not ax.texts
        assert {(x.get_lw(), x.get_ls()) for x in lines} == {(2, ":")}
        assert {x.get_color() for x in lines} == {"red", (1, 0.5, 0.5)}


def test_regions_take_colours_and_a_choice_of_words(usual):
    options = {"labels": ["F"], "legend": "upper left", "caption": "(a)"}
    ax = usual.plot(axes(), region_colors={"F": "navy"}, color="red", **options)
    navy = {p.get_gid() for p in ax.patches if same_color(p.get_facecolor(), "navy")}
    assert navy - {None} == {"F"}
    below = usual.plot(axes(), region_colors={"F": "navy"}).get_legend()
    assert same_color(keys(below)["F: ferromagnet"].get_facecolor(), "navy")
    assert {(text.get_text(), text.get_color()) for text in ax.texts} == {("F", "white")}
    assert ax.bbox.containsy(ax.get_legend().get_window_extent().y0)
    assert ax.get_title("left") == "(a)" and ax.get_legend().get_frame_on()


def test_the_key_to_the_hatching_is_as_fine_as_the_regions(usual):
    ax = usual.plot(axes())
    hatched = [p for p in (*ax.patches, *ax.get_legend().get_patches()) if p.get_hatch()]
    assert len(hatched) > 2 and {p.get_hatch_linewidth() for p in hatched} == {0.4}


def test_a_grey_style_gives_each_phase_its_own_grey(deep):
    with matplotlib.style.context("grayscale"):
        fills = {p.get_facecolor()[:3] for p in deep.plot(axes(), legend=False).patches}
    assert len(fills) == 4 and not np.ptp(list(fills), axis=1).any()


@pytest.mark.parametrize("style", ["default", "dark_background"])
def test_a_critical_point_is_hollow_in_any_style(usual, style):
    marked = replace(usual, points=[replace(usual.points[0], kind="critical")])
    with matplotlib.style.context(style):
        [point] = [x for x in marked.plot(axes(), legend=False).lines if x.get_gid() == "critical"]
    assert not same_color(point.get_markerfacecolor(), point.get_markeredgecolor())


def test_a_name_stands_in_the_middle_of_a_strip():
    """The strip is a little wider at one end, and too thin to leave the name much air."""
    strip = shapely.Polygon([(0, 0), (200, 0), (200, 12), (0, 12.2)])
    assert _place_for(np.array([4, 5]), strip, None) == pytest.approx([100, 6], abs=5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"color": "red", "colour": "blue"}, "two spellings"),
        ({"color": "reddish"}, "reddish"),
        ({"width": 2}, "width"),
        ({"region_colors": {"FM": "red"}}, "no phase 'FM'"),
        ({"region_colors": {"F": "reddish"}}, "no colour"),
        ({"labels": ["glass"]}, "no phase 'glass'"),
        ({"legend": "top"}, "upper left"),
    ],
)
def test_a_bad_keyword_draws_nothing(usual, options, cause):
    with pytest.raises(InputError, match=cause):
        usual.plot(ax := axes(), **options)
    assert not ax.lines and not ax.patches


def test_rc_params_are_followed_and_left_alone(usual, quiet):
    own = {"figure.figsize": (7, 4), "lines.linewidth": 3, "legend.fontsize": 11, "font.size": 14}
    with matplotlib.rc_context(own | {"axes.prop_cycle": "cycler(color=['g', 'm'])"}):
        before = dict(dict.items(matplotlib.rcParams))
        ax = quiet.plot(usual.plot(new_figure().add_subplot()))
        ax.figure.draw_without_rendering()
        assert dict(dict.items(matplotlib.rcParams)) == before
    lines = [line for line in ax.lines if line.get_gid() == "continuous"]
    assert tuple(ax.figure.get_size_inches()) == (7, 4)
    assert [line.get_lw() for line in lines] == pytest.approx([2.4] * len(lines))
    assert {line.get_color() for line in lines} > {"black", "m"}
    assert ax.get_legend().texts[0].get_fontsize() == 11
    assert max(text.get_fontsize() for text in names(ax)) > 12


@pytest.mark.parametrize("width", [COLUMN, 7])
@pytest.mark.parametrize(
    ("kind", "marks"),
    [("AT", 2), ("random first order", 2), ("Gardner", 4), ("metastable AT", 3)],
)
def test_a_key_shows_its_dashes_from_one_long_dash_to_the_next(usual, kind, marks, width):
    line = replace(usual.lines[0], kind=kind, approximate=False)
    with styled(width):
        ax = replace(usual, lines=[line], points=[]).plot(axes(figsize=(width, 3), dpi=400))
        (canvas := FigureCanvasAgg(ax.figure)).draw()
    [key] = ax.get_legend().get_lines()
    box = key.get_window_extent()
    row = np.asarray(canvas.buffer_rgba())[-round(box.y0), round(box.x0) - 3 : round(box.x1) + 3, 0]
    dashes = np.diff(np.flatnonzero(np.diff(row < 128)))[::2]
    assert len(dashes) == marks and abs(dashes[0] - dashes[-1]) <= 2
