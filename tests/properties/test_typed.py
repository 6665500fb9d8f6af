"""Any law, unit, axis or list of numbers gives a value or an InputError, and can be read back."""

from contextlib import suppress

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from phasediag import InputError, Machine
from phasediag.api.variables import VARIABLES, checked_variables
from phasediag.cli.machine_file import read_law
from phasediag.cli.typed import typed_grid, typed_numbers, typed_window
from phasediag.model.axes import WHOLE_AXES, moved, windows
from phasediag.model.laws import LAWS, parse_law
from phasediag.model.laws.given import checked_law
from phasediag.model.units import UNITS, parse_unit
from phasediag.plotting.settings import SIDES, _inches
from tests.properties.texts import joined, jumble, listed, numbers

MACHINES = st.sampled_from(
    [
        Machine(),
        Machine(depth=2, w=(1, 0), law="sparse:0.5", units="ternary", gain=1),
        Machine(depth="inf", w=0),
        Machine(widths=(3, 2, 1), law=[0, 1, 5]),
    ]
)
AXES = st.sampled_from([*WHOLE_AXES, "T", "w0", "w1", "w2", "sigma1", "width0", "bias1", " W"])
SCALES = st.sampled_from(["", ":log", ":LOG", ":", ":linear"])


def kinds(names):
    return joined(":", st.sampled_from(names), numbers) | jumble(*names, ":", " ", "~", "/", ".")


@given(kinds([*LAWS, "Sparse "]))
def test_laws(text):
    try:
        law = parse_law(read_law(text))
    except InputError:
        return
    assert parse_law(str(law)) == law and 0 < law.p <= 1


@given(st.lists(st.floats() | st.integers(-2, 2), max_size=6), st.none() | st.lists(st.floats()))
@example([0, 5e-324], None)
@example([0, 1], [1e299, 1e-299])
@example([0, 1], [1, 1e-300])
def test_laws_as_data(values, weights):
    given = values if weights is None else {"values": values, "weights": weights[: len(values)]}
    try:
        machine = Machine(law=checked_law(given))
    except InputError:
        return
    u, chance = np.transpose(machine.loading_law.atoms)
    assert np.allclose([chance @ u**k for k in range(3)], [1, 0, 1], atol=1e-8)
    assert Machine.from_dict(machine.to_dict()) == machine


def test_von_mises_is_the_law_of_its_draws():
    """SciPy's density repeats for ever, but its draws lie between −π and π."""
    x = np.linspace(-np.pi, np.pi, 20_001)
    mass, second, fourth = (np.trapezoid(x**k * np.exp(2 * np.cos(x)), x) for k in (0, 2, 4))
    law = Machine(law=stats.vonmises(2)).loading_law
    assert np.isclose(law.kurtosis, mass * fourth / second**2, rtol=1e-7)
    assert Machine.from_dict(Machine(law=law).to_dict()).law == law


@given(kinds([*UNITS, "TERNARY"]))
def test_units(text):
    try:
        unit = parse_unit(text)
    except InputError:
        return
    assert parse_unit(str(unit)) == unit


@given(listed(",", numbers) | jumble(",", ";", " ", "e", "-"))
def test_lists_of_numbers(text):
    with suppress(InputError):
        assert len(typed_numbers("w", text)) == text.count(",") + 1


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=4), st.sampled_from([",", ", "]))
def test_lists_of_numbers_are_read_back(values, comma):
    assert typed_numbers("w", comma.join(map(repr, values))) == values


@given(
    MACHINES,
    joined("", joined("=", AXES, joined(":", numbers, numbers)), SCALES)
    | jumble("w", "T", "=", ":", "log"),
)
@example(Machine(), "sigma=1e-320:1:log")
def test_windows(machine, text):
    try:
        [axis] = windows(machine, typed_window(text))
    except InputError:
        return
    assert axis.low <= axis.value(0.5) <= axis.high
    assert np.allclose([axis.fraction(axis.low), axis.fraction(axis.high)], [0, 1])
    printed = f"{axis.name}={axis.low!r}:{axis.high!r}" + ":log" * axis.log
    assert windows(machine, typed_window(printed)) == [axis]
    moved(machine, **{axis.name: axis.high})


@given(
    MACHINES,
    joined("=", AXES, joined(":", numbers, numbers)),
    st.sampled_from(["2", "3", "5.0", "1", "2.5", "1e9", "nan", "1e400", ""]),
    SCALES,
)
def test_grids(machine, window, count, scale):
    with suppress(InputError):
        _, values = typed_grid(machine, f"{window}:{count}{scale}")
        assert len(values) == float(count) and np.isfinite(values).all()
        assert (values[0], values[-1]) == typed_window(window)[1:]


@given(listed(",", st.sampled_from([*VARIABLES, " Free-Energy", ""]) | st.text(max_size=2)))
def test_variables(text):
    try:
        names = checked_variables(text)
    except InputError:
        return
    assert names and set(names) <= set(VARIABLES) and checked_variables(",".join(names)) == names


@given(jumble("x", "mm", "in", ",", " ", "86", "3", most=4))
def test_sizes_of_pictures(text):
    with suppress(InputError):
        assert all(SIDES[0] <= side <= SIDES[1] for side in _inches(text))
