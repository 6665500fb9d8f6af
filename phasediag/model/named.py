"""Machines that are known by name, each with its usual diagram."""

from typing import Any, NamedTuple

from phasediag.errors import InputError


class Named(NamedTuple):
    """The keywords of a `Machine`, and the axes and options of its diagram."""

    keywords: dict[str, Any]
    x: tuple[Any, ...] = ("w", 0, 3)
    y: tuple[Any, ...] = ("temperature", 0, 2)
    spinodals: bool = False


NAMED = {
    "sk": Named({"law": "binary"}),
    "hopfield": Named(
        {
            "units": ("spin", "gaussian"),
            "law": "binary",
            "gain": 1,
            "w": 0,
            "retrieved": 1,
            "kappa": 0.05,
            "temperature": 0.2,
        },
        x=("kappa", 1e-4, 0.16),
        y=("temperature", 0, 1.5),
        spinodals=True,
    ),
    "tubiana-monasson": Named(
        {
            "units": ("bernoulli", "relu"),
            "law": "sparse:0.3",
            "gain": 1,
            "w": 0,
            "retrieved": "auto",
            "kappa": 0.2,
            "bias": (-0.2, -2),
            "temperature": 0.03,
        },
        x=("p", 0.1, 0.5),
        y=("bias0", -0.27, -0.19),
    ),
}


def find_named(name: str) -> Named | None:
    """The entry for a name in any letter case, with a hyphen or an underscore."""
    return NAMED.get(str(name).strip().lower().replace("_", "-"))


def require_faithful(name: str, biased: Any, has_mode: Any) -> None:
    """Refuse changes that would make a machine quite another model than its name says."""
    if find_named(name) is NAMED["sk"] and biased and has_mode:
        raise InputError(
            "beside a mode, a bias acts on SK's ±1 loadings as a random field. For SK in a field, "
            "give it as both field and field_bar. For the biased machine, give the law binary in "
            "place of the name sk."
        )


def require_named(name: str) -> Named:
    """Refuse a name that no machine has."""
    if (found := find_named(name)) is None:
        raise InputError(f"no machine is named {name!r:.60}. Choose {', '.join(NAMED)}.")
    return found
