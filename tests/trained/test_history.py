"""One training, seen through the report, the JSON, the table and the figure, which must agree."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

from phasediag import InputError, Machine, Network, draw, locate
from phasediag.trained.check import checked
from phasediag.trained.history import susceptibility_peaks, susceptibility_rises

STRENGTHS = {0: 0.0, 1: 0.4, 10: 0.9, 30: 1.1, 100: 2.0, 1000: 2.5}


@pytest.fixture(scope="module")
def training():
    """A ferromagnet orders. At the end it gains a bias, so that its images become two states."""
    noise = draw(Machine(w=0, sigma=0.1), 36).weights[0]
    run = {
        step: Network([noise + w / 36], [np.full(36, 0.02 * (step == 1000)), np.zeros(36)])
        for step, w in STRENGTHS.items()
    }
    return locate(run, check=True, sweeps=1000, starts=2)


@pytest.fixture(scope="module")
def shallow():
    network = Network([np.full((9, 9), 1.6 / 9)], [np.full(9, 0.1), np.full(9, 0.1)])
    return locate(network, check=True, starts=2)


def panel(figure, words):
    [ax] = (ax for ax in figure.axes if words in ax.get_title("left"))
    return ax


def test_the_report_dates_the_ordering_and_the_end_of_mixing(training):
    text = " ".join(str(training).split())
    assert "peaks at step 30 (mode 1)" in text
    assert "Mirror images part at step 100" in text
    assert "Chains first fail to meet at step 1000" in text
    assert "Relaxation time: at least 250 sweeps" in text and "≥250" in text


def test_a_rise_into_lower_bounds_is_a_jump_and_no_peak(training):
    checkpoints = training.checkpoints[:4] + training.checkpoints[5:]
    assert susceptibility_peaks(checkpoints) == {}
    assert susceptibility_rises(checkpoints)[0].step == 10


def test_the_machine_comes_first_only_where_the_ensemble_does_not_fit(training):
    last = training.checkpoints[-1]
    for misfits, first in (((), False), (("It is odd.",), True)):
        location = replace(training, checkpoints=(replace(last, misfits=misfits),))
        for text in (str(location), location.report(verbose=True)):
            assert (text.index("The machine itself") < text.index("matching ensemble")) == first
            assert ("as a guide" in text) == first
        assert location.to_dict()["checkpoints"][0]["fits"] == (not first)


def test_the_worst_report_fits_on_a_screen_and_the_verbose_one_has_everything(training):
    last, long = training.checkpoints[-1], "A sentence of some length, that goes on and on. " * 3
    bad = replace(
        last,
        step=None,
        widths=(36,) * 41,
        bonds=last.bonds * 40,
        states=last.states * 30,
        misfits=(long,) * 9,
        caveats=(long,) * 4,
    )
    many = [replace(bad, source=f"{'folder/' * 30}{i}.npz") for i in range(300)]
    location = replace(training, checkpoints=(*training.checkpoints, *many))
    lines = str(location).splitlines()
    assert len(lines) <= 28 and max(map(len, lines)) <= 100
    assert all(checkpoint.source in location.report(verbose=True) for checkpoint in many[::50])


def test_the_table_has_the_numbers_of_the_json(training, tmp_path):
    training.save(tmp_path / "history.csv")
    table, records = pd.read_csv(tmp_path / "history.csv"), training.to_dict()["checkpoints"]
    assert table.checkpoint.tolist() == table.step.tolist() == list(STRENGTHS)
    assert table.equilibrated.tolist() == [True] * 5 + [False]
    assert table.condensed_modes.tolist() == [0, 0, 0, 1, 1, 1]
    assert table.over_edge1.gt(1).tolist() == [False] + [True] * 5
    for row, record in zip(table.itertuples(), records, strict=True):
        measured = record["measured"]
        assert (row.phase, row.fits) == (record["phase"], record["fits"])
        assert (row.sigma, row.relaxation_time, row.mode_susceptibility2) == pytest.approx(
            (
                record["bonds"][0]["sigma"],
                measured["relaxation_time"],
                measured["mode_susceptibility"][0][1],
            )
        )


def test_a_file_named_like_a_formula_stays_text(training):
    named = replace(training.checkpoints[0], step=None, source="=1+1.npz")
    row = replace(training, checkpoints=(named,)).history().iloc[0]
    assert row.checkpoint == row.source == "./=1+1.npz"


def test_the_history_draws_the_table_and_joins_no_bound_to_a_curve(training):
    figure, table = training.figure("history"), training.history()
    for words, column in (("relaxation", "relaxation_time"), ("suscept", "mode_susceptibility1")):
        ax = panel(figure, words)
        curve, _, bounds = ax.lines[:3]
        assert curve.get_ydata() == pytest.approx([*table[column][:-1], np.nan], nan_ok=True)
        assert bounds.get_xydata().tolist() == [[1000, table[column].iloc[-1]]]
    assert ax.get_xscale() == "symlog"
    for step, phase in zip(table.step, table.phase, strict=True):
        bands = [p for p in ax.patches if p.get_x() <= step < p.get_x() + p.get_width()]
        assert [band.get_gid() for band in bands] == [phase]
    assert panel(figure, "TAP").lines[0].get_ydata().tolist() == table.n_states.tolist()


def test_evenly_spaced_steps_get_a_linear_axis(training):
    even = tuple(replace(c, step=10 * i) for i, c in enumerate(training.checkpoints))
    assert replace(training, checkpoints=even).figure("history").axes[0].get_xscale() == "linear"


def test_every_checkpoint_counts_all_its_condensed_modes(no_diagram):
    network = draw(Machine(w=(4, 3.9, 3.8, 3.7), sigma=0.2, law="sparse:0.1"), 200)
    assert locate({1: network, 2: network}, starts=0).history().condensed_modes.tolist() == [4, 4]


def test_a_state_that_the_sampler_leaves_is_nowhere_stable(shallow, tmp_path):
    [record] = shallow.to_dict()["checkpoints"]
    left = [state["sampled"]["verdict"] == "leaves" for state in record["states"]]
    assert left == [False, True]
    assert [state["stable"] for state in record["states"]] == [True, False]
    assert record["n_states"] == shallow.history().n_states[0] == 1
    for text in (str(shallow), shallow.report(verbose=True)):
        [row] = (line for line in text.splitlines() if line.split()[:1] == ["2"] and "m1" in line)
        assert "sampler leaves" in row and "stable" not in row
    titles = [ax.get_title() for ax in shallow.figure("images").axes]
    assert titles[1] == "state 2\nsampler leaves"
    shallow.save(tmp_path / "states.npz")
    with np.load(tmp_path / "states.npz") as file:
        assert file["stable"].tolist() == [True, False]


def test_states_between_which_the_sampler_hops_are_left_however_close(no_diagram):
    """They differ in 8 units of 408. The rest are pinned."""
    weights, bias = np.zeros((204, 204)), np.full(204, 9.0)
    weights[:4, :4], bias[:4] = 1.6 / 4, 0.001
    [checkpoint] = locate(Network([weights], [bias, bias]), check=True, sweeps=500).checkpoints
    assert max(state.sampled.distance for state in checkpoint.states) < 0.2
    assert (len(checkpoint.states), checkpoint.n_states) == (2, 0)


def test_a_rare_flip_to_the_mirror_image_does_not_leave_the_state(no_diagram):
    location = locate(Network([np.full((16, 16), 1.5 / 16)]), check=True, sweeps=500, starts=1)
    [checkpoint] = location.checkpoints
    assert checkpoint.measured.mirrored and checkpoint.n_states == len(checkpoint.states) == 1
    assert checked(Network([np.full((16, 16), 1.5 / 16)]), location.states, default_rng(0))[0].left


def test_the_states_file_has_every_state_of_every_checkpoint(training, tmp_path):
    training.save(tmp_path / "states.npz")
    with np.load(tmp_path / "states.npz") as file:
        rows = file["magnetisations_1"][file["checkpoint"] == "1000"]
        assert len(file["free_energy"]) == sum(len(c.states) for c in training.checkpoints)
        assert file["modes_1"][0] @ np.full(36, 1 / 6) == pytest.approx(1, abs=0.01)
    assert np.array_equal(rows, [state.magnetisations[1] for state in training.states])


def test_a_part_with_nothing_to_draw_is_refused_by_name(shallow):
    with pytest.raises(InputError, match="one checkpoint"):
        shallow.figure("history")
    with pytest.raises(InputError, match="--shape"):
        replace(shallow, shape=None).figure("images")


def test_a_notebook_shows_the_headline(training):
    assert "its sampler does not mix in 1,000 sweeps" in training._repr_html_()
