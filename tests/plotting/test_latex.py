"""Pictures under matplotlib's text.usetex, with LaTeX and without."""

import shutil
from pathlib import Path

import matplotlib
import pytest
from matplotlib.text import Text

from phasediag import InputError, Machine, draw, locate
from phasediag.plotting.latex import literal, typeset
from phasediag.plotting.style import new_figure, save_figure


@pytest.fixture
def usetex():
    with matplotlib.rc_context({"text.usetex": True}):
        yield


@pytest.fixture
def no_latex(usetex, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize(
    "command",
    [
        "diagram",
        "diagram -o d.json -o d.pdf",
        "solve -o q.csv -o q.PNG",
        "scan T=1:2:3 -o s.nc -o s.eps",
        "verify --along T=1:2:3",
        "locate missing.npy",
        "learn ising",
        "figures rbm",
    ],
)
def test_a_command_says_before_its_work_that_latex_is_missing(cli, no_latex, command):
    run = cli(*command.split())
    assert (run.status, run.out) == (2, "") and "text.usetex: False" in run.err
    assert not list(Path().iterdir())


def test_only_a_picture_needs_latex(cli, no_latex, usual):
    assert cli("solve", "-o", "q.csv").status == cli("figures", "--list").status == 0
    with pytest.raises(InputError, match="latex is not on the PATH"):
        usual.save("d.pdf")


def test_the_caption_of_a_trained_machine_has_no_sign_that_latex_lacks():
    figure = locate(draw(Machine(w=1.7, sigma=0.5), 40, seed=1), starts=0).figure("diagram")
    assert all(text.get_text().replace("−", "").isascii() for text in figure.findobj(Text))


@pytest.mark.skipif(not shutil.which("latex"), reason="needs LaTeX")
def test_latex_sets_any_name_and_its_failure_is_one_sentence(usetex, tmp_path):
    figure = new_figure()
    figure.add_subplot().set_axis_off()
    text = figure.text(0, 0, literal(r"a_b $\oops 5% #&~^{ é þ λ 温") + typeset(r" ρ, $σ_1$"))
    save_figure(figure, tmp_path / "a.pdf", {})
    text.set_text(r"\oops")
    with pytest.raises(InputError, match=r"oops.*\(Undefined control sequence\)\. Mend"):
        save_figure(figure, tmp_path / "a.pdf", {})
