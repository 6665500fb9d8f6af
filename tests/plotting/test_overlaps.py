"""What the picture of q(x) and P(q) shows."""

import numpy as np
from matplotlib.figure import Figure
from pytest import approx

from phasediag import Machine
from phasediag.plotting.overlaps import plot_overlaps

X = np.linspace(0.05, 0.53, 60)
RISE = 0.3 + 0.68 * (1 - (0.05 / X) ** 2)  # Its slope falls a thousandfold, as in a cold glass.


def draw(*layers):
    return plot_overlaps(Machine(), "", X, np.array(layers), Figure().subplots(1, 2))


def test_the_density_fits_its_frame_and_each_peak_states_its_weight():
    _, ax = draw(RISE, RISE)
    assert 40 < max(np.nanmax(line.get_ydata()) for line in ax.lines) < ax.get_ylim()[1]
    arrows = [line for line in ax.lines if line.get_gid() == "peak"]
    assert all(arrow.get_transform() == ax.transData for arrow in arrows)
    assert [arrow.get_ydata()[1] for arrow in arrows] == approx([0.05, 0.47] * 2)
    assert [text.get_text() for text in ax.texts] == ["0.05", "0.47"]
    assert [text.xy[0] for text in ax.texts] == approx(RISE[[0, -1]])


def test_a_sparse_layer_is_magnified_and_says_so():
    left, right = draw(X, X / 300)
    assert [line.get_label() for line in left.lines] == ["layer 0", r"layer 1, $q\times100$"]
    assert right.get_ylim()[1] < 4
