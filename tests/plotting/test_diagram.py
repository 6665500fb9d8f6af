"""What the picture of a diagram shows."""

import pytest

from phasediag import InputError, Machine, diagram
from phasediag.plotting.diagram import SIZE
from phasediag.plotting.labels import axis_label, fixed_parameters
from phasediag.plotting.panels import merge_legends
from phasediag.plotting.style import new_figure


@pytest.fixture
def ax():
    return new_figure(*SIZE).add_subplot()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_regions_lines_and_labels(ax):
    assert diagram().plot(ax) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"$w/\sigma$", r"$T/\sigma$")
    assert {text.get_text() for text in ax.texts} == {"P", "SG", "F"}
    hatched = {patch.get_gid() for patch in ax.patches if patch.get_hatch()}
    assert hatched - {None} == {"SG", "F"}
    assert [line.get_gid() for line in ax.lines if line.is_dashed()] == ["AT line"]
    assert {"AT line", "triple point", "RSB: values approximate"} <= set(legend(ax))


def test_first_order_lines_stand_out(ax):
    diagram(Machine(law="binary", sigma=0.2), ("bias", 0, 0.7), ("T", 0, 1.2)).plot(ax)
    widths = {line.get_gid(): line.get_linewidth() for line in ax.lines}
    assert widths["first order"] > 2 * widths["continuous"]
    assert ax.get_ylabel() == "$T$" and r"\sigma=0.2" in ax.get_title("left")


def test_diagrams_share_an_ax(ax):
    for rho, top in ((0, 3), (0.5, 4)):
        diagram(Machine(depth=2, rho=rho), ("w", 0, top)).plot(ax, label=f"rho {rho}")
    assert not ax.patches and ax.get_xlim() == (0, 4)
    assert len({line.get_color() for line in ax.lines if line.get_gid() == "AT line"}) == 2
    assert legend(ax)[-2:] == ["rho 0", "rho 0.5"]
    assert "L=2" in ax.get_title("left") and "rho" not in ax.get_title("left")
    with pytest.raises(InputError, match="other axes"):
        diagram(Machine(), ("sigma", 0, 2)).plot(ax)


def test_an_overlay_names_its_diagrams_and_marks_their_approximate_lines(ax):
    for kappa in (1, 0.2):
        diagram(Machine(kappa=kappa)).plot(ax)
    assert legend(ax)[-3:] == ["triple point", r"$\kappa=1$", r"$\kappa=0.2$"]
    assert "continuous (approx.)" in legend(ax)
    assert "RBM" in ax.get_title("left") and "kappa" not in ax.get_title("left")
    faint = [line.get_ydata().min() for line in ax.lines if isinstance(line.get_color(), tuple)]
    assert faint == [0, 0]  # Of each diagram's lines, SG/F alone.


def test_a_merged_legend_can_leave_out_an_entry(ax):
    own = legend(diagram().plot(ax))
    merge_legends(ax.figure, without=["AT line"])
    own.remove("AT line")
    assert [text.get_text() for text in ax.figure.legends[0].texts] == own


@pytest.mark.parametrize(
    ("keywords", "axes", "named"),
    [
        ({}, ("kappa", "temperature"), False),
        ({}, ("w1", "temperature"), True),
        ({"w": 1}, (), True),
        ({"retrieved": 1, "units": "spin,gaussian"}, (), True),
        ({"field": 0.1}, (), True),
    ],
)
def test_the_caption_names_a_law_only_if_it_is_used(keywords, axes, named):
    assert ("loadings" in fixed_parameters(Machine(**{"w": 0} | keywords), axes)) == named


def test_the_axes_of_a_family_may_be_greek():
    names = ("alpha", "lambda_", "Delta2", "β_c", "T", "alphabet")
    assert [axis_label(Machine(), name, names, ()) for name in names] == [
        *(r"$\alpha$", r"$\lambda$", r"$\Delta_\mathrm{2}$", r"$\beta_\mathrm{c}$"),
        *("$T$", "alphabet"),
    ]


def test_the_caption_states_a_forced_rule(ax):
    assert "Fourier quadrature forced" in diagram(quadrature="fourier").plot(ax).get_title("left")


def test_the_caption_states_what_the_axes_leave_fixed():
    machine = Machine(widths=(784, 700, 500), w=(2, 1.5), sigma=(0.6, 0.4), rho=0.3, bias=0.1)
    caption = fixed_parameters(machine, ("w2", "width1"))
    for part in (r"w=(2,\,w_{2})", r"N=(784,\,N_{1},\,500)", r"\sigma=(0.6,\,0.4)", "T=1", "=0.1"):
        assert part in caption
