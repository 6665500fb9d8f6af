import numpy as np
import pytest

from phasediag import Machine, draw, locate
from phasediag.trained.figures import PATH_COLOUR, location_figure


def test_the_figure_shows_the_bulk_and_the_whole_path():
    machines = {step: Machine(w=w, sigma=0.1, law="binary") for step, w in ((5, 0), (50, 2))}
    location = locate({step: draw(machine, 150) for step, machine in machines.items()}, starts=0)
    spectrum, diagram = location_figure(location.checkpoints).axes

    modes, rest, bulk, _ = spectrum.lines
    assert modes.get_ydata() == pytest.approx([2], rel=0.02)
    assert abs(bulk.get_ydata() - rest.get_ydata()).mean() < 0.01 * rest.get_ydata().max()

    path, _ = (line for line in diagram.lines if line.get_color() == PATH_COLOUR)
    left, right = diagram.get_xlim()
    assert path.get_xydata() == pytest.approx(np.array([[left, 10], [20, 10]]), rel=0.03)
    assert right > 20
    assert {"5", "50"} <= {text.get_text() for text in diagram.texts}
