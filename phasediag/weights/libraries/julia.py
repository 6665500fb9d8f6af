"""RestrictedBoltzmannMachines.jl, whose save_rbm writes HDF5.

Julia is column-major, so each array is seen here with its axes reversed. A layer may have any
shape, and its units are numbered as Julia's vec would. Its array `par` holds the field θ, and for
Gaussian and ReLU units then γ, in the energy |γ|x²/2 − θx. The weights of a CenteredRBM or a
StandardizedRBM couple (x − offset)/scale.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from phasediag.errors import InputError
from phasediag.reading.opening import DamagedError
from phasediag.weights.entry import Entry, needed
from phasediag.weights.libraries.library import Library
from phasediag.weights.units import POTTS, TWO_SIDED, outside_the_theory, parse_kinds, spelled

_HEADER = "rbm_hdf5_file_format_version"
_SIDES = ("visible", "hidden")
_KINDS = {"Binary": "bernoulli", "Spin": "spin", "Gaussian": "gaussian", "ReLU": "relu"}
_EXTRAS = {
    "RBM": (),
    "CenteredRBM": ("offset_v", "offset_h"),
    "StandardizedRBM": ("offset_v", "offset_h", "scale_v", "scale_h"),
}


class Julia(Library):
    name, matrices = "RestrictedBoltzmannMachines.jl", ("weights",)
    biases = (("visible_par", 0), ("hidden_par", 1))
    terms = (
        *(("visible_gamma", 0, "precision"), ("offset_v", 0, "offset"), ("scale_v", 0, "divisor")),
        *(("hidden_gamma", 1, "precision"), ("offset_h", 1, "offset"), ("scale_h", 1, "divisor")),
    )
    energy, states_units = "field", True

    def wrote(self, entries: Sequence[Entry]) -> bool:
        return any(entry.key == _HEADER for entry in entries)

    def arranged(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        if len({entry.file for entry in entries}) > 1:
            raise InputError(
                f"a file of {self.name} holds a whole machine. Give one, or checkpoints of one."
            )
        version, model = (needed(entries, key).text() for key in (_HEADER, "rbm_type"))
        if not version.startswith("1.") or model not in _EXTRAS:
            raise InputError(
                f"{entries[0].file!r} holds a {model!r:.40} in version {version!r:.20} of its "
                "format, which is not known here. Save it as a plain RBM, in version 1."
            )
        for key in _EXTRAS[model]:
            needed(entries, key)
        visible, hidden = (list(_parameters(entries, side)) for side in _SIDES)
        weights, shape = needed(entries, "weights"), (visible[0].size, hidden[0].size)
        if weights.size != math.prod(shape):
            raise DamagedError(f"{weights} does not fit layers of {shape} units. Save it again.")
        matrix = replace(weights, shape=shape, read=lambda: weights.read().reshape(shape[::-1]).T)
        arranged = [matrix, *visible, *hidden]
        return arranged + [e for e in entries if e.key not in {entry.key for entry in arranged}]

    def units(self, weights: Sequence[Entry], others: Sequence[Entry]) -> str:
        return spelled(parse_kinds([_kind(others, side) for side in _SIDES]))


def _kind(entries: Sequence[Entry], side: str) -> str:
    entry = needed(entries, f"{side}_type")
    if (text := entry.text()) not in _KINDS:
        kind = POTTS if "Potts" in text else TWO_SIDED if "ReLU" in text else "such units"
        raise outside_the_theory(f"{entry} is {text!r:.40}", kind)
    return _KINDS[text]


def _parameters(entries: Sequence[Entry], side: str) -> Iterator[Entry]:
    """A layer's θ, and its |γ| if it has one, as vectors."""
    count = 2 if _kind(entries, side) in ("gaussian", "relu") else 1
    par = needed(entries, f"{side}_par")
    if par.shape[-1:] != (count,):
        raise DamagedError(f"{par} does not hold {count} parameter(s) per unit. Save it again.")
    shape = (par.size // count,)
    yield replace(par, shape=shape, read=lambda: par.numbers()[..., 0].ravel())
    if count == 2:
        key = f"{side}_gamma"
        yield replace(par, key=key, shape=shape, read=lambda: abs(par.numbers()[..., 1]).ravel())
