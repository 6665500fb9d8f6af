"""Every result that draws itself does so at the size and in the style that `save` is given."""

import pytest
from matplotlib.image import imread

from phasediag import Machine, draw, locate, solve, verify, verify_along

MACHINE = Machine(w=2, sigma=0.5)
TINY = {"sizes": (16, 32), "samples": 4, "sweeps": 100}
RESULTS = {
    "state": lambda: solve(MACHINE),
    "verdict": lambda: verify(MACHINE, **TINY),
    "verdict along an axis": lambda: verify_along(MACHINE, "T", [0.8, 1, 1.2], **TINY),
    "location": lambda: locate(draw(MACHINE, 40), starts=0),
}


@pytest.mark.parametrize("name", RESULTS)
def test_save_takes_a_size_and_a_style(name, tmp_path):
    style = {"savefig.dpi": 20, "figure.facecolor": "red"}
    RESULTS[name]().save(tmp_path / "a.png", size=(7, 9), style=style)
    picture = imread(tmp_path / "a.png")
    assert picture.shape[:2] == (180, 140) and list(picture[0, 0]) == [1, 0, 0, 1]


def test_a_verdicts_legend_covers_no_panel():
    figure = RESULTS["verdict"]().figure()
    figure.draw_without_rendering()
    [legend] = figure.legends
    assert {"theory", "extrapolated", "$N$ = 32"} <= {text.get_text() for text in legend.texts}
    assert not any(legend.get_window_extent().overlaps(ax.get_tightbbox()) for ax in figure.axes)


def test_a_historys_legend_has_only_the_modes_that_exist():
    checkpoints = [draw(Machine(w=w, sigma=0.3, widths=(30, 3)), 30) for w in (1, 2)]
    figure = locate(checkpoints, starts=0).figure("history")
    names = [text.get_text() for text in figure.subfigs[0].legends[0].texts]
    assert [name for name in names if name.startswith("mode")] == ["mode 1", "mode 2", "mode 3"]
