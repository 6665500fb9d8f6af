"""What the picture of a scan shows."""

import numpy as np
import pytest

from phasediag import InputError, Machine, scan
from phasediag.plotting.scan import plot_scan


def entries(legend):
    return [text.get_text() for text in legend.get_texts()]


def test_a_curve_breaks_where_it_has_no_finite_value():
    grid = scan(Machine(), T=[0, 0.5, 1, 1.5, 2])
    grid["at_eigenvalue"][3] = np.nan
    figure = plot_scan(grid, Machine(), ["at_eigenvalue"])
    [ax] = figure.axes
    curve, infinite = ax.lines
    assert list(np.isnan(curve.get_ydata())) == [True, False, False, True, False]
    assert curve.get_ydata()[-1] == grid.at_eigenvalue[-1]
    assert list(curve.get_markevery()) == [False] * 4 + [True]
    assert infinite.get_xydata().tolist() == [[0, 1]]
    assert r"$+\infty$" in entries(figure.legends[0])


def test_a_map_gives_infinity_its_own_colour():
    grid = scan(Machine(), w=[0, 1, 2], T=[0, 1, 2])
    grid["at_eigenvalue"][2, 2] = np.nan
    figure = plot_scan(grid, Machine(), ["at_eigenvalue", "replica_symmetric"])
    finite, infinite = figure.axes[0].collections[:2]
    assert finite.get_clim() == (np.nanmin(grid.at_eigenvalue), grid.at_eigenvalue[:, 1:].max())
    assert (~infinite.get_array().mask).tolist() == [[True] * 3, [False] * 3, [False] * 3]
    assert entries(figure.legends[0])[:2] == [r"$+\infty$", "no value"]
    assert np.array_equal(figure.axes[1].collections[0].get_array().T, grid.replica_symmetric)
    with pytest.raises(InputError, match=r"no variable 'heat'.*entropy"):
        plot_scan(grid, Machine(), ["heat"])


def test_a_retrieved_column_is_not_called_a_mode():
    grid = scan(Machine(w=(2, 1)), T=[0.5, 1])
    figure = plot_scan(grid, Machine.named("hopfield"), ["m"])
    assert entries(figure.axes[0].get_legend()) == ["mode 1", "retrieved column 1"]
