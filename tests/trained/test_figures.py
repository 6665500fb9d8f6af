from dataclasses import replace

import numpy as np
import pytest

from phasediag import InputError, Machine, Network, draw, locate
from phasediag.plotting.style import PATH_COLOUR


def test_the_figure_shows_the_bulk_and_the_whole_path(no_diagram):
    machines = {step: Machine(w=w, sigma=0.1, law="binary") for step, w in ((5, 0), (50, 2))}
    location = locate({step: draw(machine, 150) for step, machine in machines.items()}, starts=0)
    spectrum, diagram = location.figure("spectra,diagram").axes

    modes, rest, bulk, _ = spectrum.lines
    assert modes.get_ydata() == pytest.approx([2], rel=0.02)
    assert abs(bulk.get_ydata() - rest.get_ydata()).mean() < 0.01 * rest.get_ydata().max()

    path, _ = (line for line in diagram.lines if line.get_color() == PATH_COLOUR)
    left, right = diagram.get_xlim()
    assert path.get_xydata() == pytest.approx(np.array([[left, 10], [20, 10]]), rel=0.03)
    assert right > 20
    assert "Moved to the left edge: 1 with no modes" in diagram.get_title("left")
    assert {"5", "50"} <= {text.get_text() for text in diagram.texts}
    assert rf"({location.bonds[0].sigma:#.3g} at $\star$)" in diagram.get_title("left")


def test_no_checkpoint_is_drawn_in_a_phase_that_is_not_its_own(no_diagram):
    """The first has one mode, so it is F. At its place, the diagram of the second has CM."""
    run = [draw(Machine(w=w, sigma=0.5, law="sparse:0.1"), 300) for w in (2.5, (2.5, 2.4))]
    location = locate(run, starts=0)
    assert location.history().phase.tolist() == ["F", "CM"]
    [ax] = location.figure("diagram").axes
    path, _ = (line for line in ax.lines if line.get_color() == PATH_COLOUR)
    assert np.isnan(path.get_xdata()).tolist() == [True, False]
    assert "Not drawn: 1" in ax.get_title("left")


@pytest.mark.parametrize(
    ("shape", "arrange"),
    [
        (None, lambda x: x.reshape(6, 6)),
        ("4 X 9", lambda x: x.reshape(4, 9)),
        ((1, 9, 4), lambda x: x.reshape(9, 4)),
        ("3,2,6", lambda x: x.reshape(3, 2, 6).transpose(1, 2, 0)),
    ],
)
def test_a_state_is_drawn_row_by_row(no_diagram, shape, arrange):
    bias = np.linspace(-2, 2, 36)
    location = locate(Network([np.zeros((36, 2))], [bias, np.zeros(2)]), shape=shape, starts=1)
    [ax] = location.figure("images").axes
    assert np.asarray(ax.images[0].get_array()) == pytest.approx(arrange((1 + np.tanh(bias)) / 2))
    with pytest.raises(InputError, match="neither states nor modes"):
        empty = replace(location.checkpoints[0], states=())
        replace(location, checkpoints=(empty,)).figure("images")
