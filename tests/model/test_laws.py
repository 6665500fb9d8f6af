import pytest
from scipy import stats

from phasediag import InputError, Machine
from phasediag.model.laws import parse_law


@pytest.mark.parametrize(
    ("text", "spelling", "discrete"),
    [
        ("Gaussian", "gaussian", False),
        (" BINARY ", "binary", True),
        ("laplace", "laplace", False),
        ("Sparse: .25", "sparse:0.25", True),
        ("sparse:1e-3", "sparse:0.001", True),
    ],
)
def test_spellings(text, spelling, discrete):
    law = parse_law(text)
    assert (str(law), bool(law.atoms)) == (spelling, discrete)
    assert parse_law(spelling) == law


@pytest.mark.parametrize(
    ("text", "distribution"),
    [
        ("gaussian", stats.norm),
        ("uniform", stats.uniform),
        ("laplace", stats.laplace),
        ("binary", stats.bernoulli(0.5)),
        ("sparse:0.2", stats.rv_discrete(values=([-1, 0, 1], [0.1, 0.8, 0.1]))),
    ],
)
def test_kurtosis(text, distribution):
    assert parse_law(text).kurtosis == pytest.approx(3 + distribution.stats(moments="k"))


@pytest.mark.parametrize(
    "text",
    [
        "cauchy",
        "",
        None,
        "binary:0.5",
        "sparse",
        "sparse:0",
        "sparse:1.5",
        "sparse:0,1",
        "sparse:nan",
    ],
)
def test_bad_laws_are_refused(text):
    with pytest.raises(InputError, match="law"):
        Machine(law=text)
