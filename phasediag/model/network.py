"""One concrete Boltzmann machine: its weights, its biases, its units and its temperature."""

import json
import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.machine import Machine, require_machine
from phasediag.model.pieces import Units, checked_units, units_record
from phasediag.model.units import SPIN, Unit, layer_units
from phasediag.runtime.files import PathLike, check_output, check_stamp, stamp, to_json, write_npz
from phasediag.runtime.numbers import LARGEST, is_sequence, number

FORMAT_VERSION = 2
"""Version 1 knows only spins. It is still written for them, so that older programs can read it."""


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Network:
    """Layers of units, with p ∝ exp(−E/T) and

        E = −Σ_b s^(b−1)ᵀ W^b s^b − Σ_l θ^lᵀ s^l + Σ ε(s)

    A unit's own energy ε is that of its piece. It is D s² for ternary units, and s²/2 for Gaussian
    and ReLU ones.
    The arrays are read-only float64 copies of those given.

    Attributes:
        weights: W of each bond, (lower layer's unit, upper layer's unit). Layer 0 is visible.
        biases: θ of each layer, (unit,). Zero if not given.
        temperature: T.
        units: One kind of unit, or one per layer, as in `Machine`. By default they are ±1 spins.
        machine: The ensemble that `draw` took it from, else None.
        loadings: For each bond of `machine`, the pair u (lower unit, mode), v (upper unit, mode).
        seed: The seed that it was drawn or trained with, if any.
    """

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    temperature: float
    _: KW_ONLY
    units: Units
    machine: Machine | None
    loadings: tuple[tuple[Array, Array], ...] | None
    seed: int | None

    def __init__(
        self,
        weights: Sequence[ArrayLike] | Array,
        biases: Sequence[ArrayLike] | None = None,
        temperature: float = 1.0,
        *,
        units: Any = "spin",
        machine: Machine | None = None,
        loadings: Sequence[Sequence[ArrayLike]] | None = None,
        seed: int | None = None,
    ) -> None:
        if machine is not None:
            require_machine(machine)
        object.__setattr__(self, "weights", _checked_weights(weights))
        checked = {
            "biases": _checked_biases(biases, self.widths),
            "temperature": number("temperature", temperature, 0),
            "units": _checked_units(units, machine, len(self.widths)),
            "machine": machine,
            "loadings": _checked_loadings(loadings, machine, self.widths),
            "seed": seed,
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def widths(self) -> tuple[int, ...]:
        """The number of units in each layer."""
        return (len(self.weights[0]), *(matrix.shape[1] for matrix in self.weights))

    @property
    def layer_units(self) -> tuple[Unit, ...]:
        """Each layer's kind of unit."""
        return layer_units(self.units, len(self.widths))

    @property
    def all_spins(self) -> bool:
        """Whether every unit is a spin."""
        return self.units == SPIN.name

    def __repr__(self) -> str:
        units = "" if self.all_spins else f", units={self.units!r}"
        return f"Network(widths={self.widths}, temperature={self.temperature}{units})"

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file.

        It holds `weights_1`, … (per bond), `biases_0`, … (per layer), a drawn network's `u_1`,
        `v_1`, …, and `header`: JSON with the format, the temperature, the units, the machine and
        the seed.
        """
        target = check_output(path, [".npz"])
        header = stamp("network", 1 if self.all_spins else FORMAT_VERSION, self.seed) | {
            "widths": self.widths,
            "temperature": self.temperature,
            "units": units_record(self.units),
            "machine": self.machine.to_dict() if self.machine else None,
        }
        arrays: dict[str, Any] = {"header": to_json(header)}
        arrays |= {f"weights_{bond}": matrix for bond, matrix in enumerate(self.weights, 1)}
        arrays |= {f"biases_{layer}": bias for layer, bias in enumerate(self.biases)}
        for bond, (u, v) in enumerate(self.loadings or (), 1):
            arrays |= {f"u_{bond}": u, f"v_{bond}": v}
        write_npz(target, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Network":
        """Read a file that `save` wrote."""
        try:
            with open(os.path.expanduser(path), "rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                header = json.loads(str(arrays.get("header", "null")))
                check_stamp(header, "network", FORMAT_VERSION, path)
                layers = range(len(header["widths"]))
                machine = Machine.from_dict(header["machine"]) if header["machine"] else None
                bonds = range(1, machine.n_bonds + 1) if machine and "u_1" in arrays else ()
                return cls(
                    [arrays[f"weights_{bond}"] for bond in layers[1:]],
                    [arrays[f"biases_{layer}"] for layer in layers],
                    header["temperature"],
                    units=header["units"] if header["format_version"] > 1 else "spin",
                    machine=machine,
                    loadings=[(arrays[f"u_{b}"], arrays[f"v_{b}"]) for b in bonds] or None,
                    seed=header["seed"],
                )
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(
                f"the network {str(path)!r} cannot be read: {error}. "
                "Give a whole .npz file that Network.save wrote."
            ) from None


def _checked_units(given: Any, machine: Machine | None, layers: int) -> Units:
    """The kinds as a machine holds them: one if all layers are alike."""
    kinds = Machine(depth=layers - 1, units=given).layer_units
    if machine is not None and any(
        a != b for a, b in zip(kinds, machine.layer_units, strict=False)
    ):
        raise InputError(
            f"the network's units are {given!r}, but its machine's are {machine.units!r}. "
            "Give the same units, or no machine."
        )
    return checked_units(kinds[:1] if len(set(kinds)) == 1 else kinds)


def _checked_array(name: str, given: Any, ndim: int) -> Array:
    wanted = "a matrix" if ndim == 2 else "a vector"
    try:
        array = np.asarray(given).astype(np.float64, order="C", casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"{name} cannot be read as real numbers. Give {wanted}.") from None
    if array.ndim != ndim or not array.size:
        raise InputError(f"{name} have shape {array.shape}. Give {wanted} that is not empty.")
    if not -LARGEST <= array.min() <= array.max() <= LARGEST:
        raise InputError(f"{name} hold NaN, or a number beyond ±{LARGEST:g}. Give finite values.")
    array.flags.writeable = False
    return array


def _checked_weights(given: Any) -> tuple[Array, ...]:
    if getattr(given, "ndim", None) == 2:
        given = [given]
    if not is_sequence(given) or not len(given):
        raise InputError("a network needs weights. Give a list with one matrix per bond.")
    weights = tuple(
        _checked_array(f"the weights of bond {bond}", matrix, 2)
        for bond, matrix in enumerate(given, 1)
    )
    for bond in range(1, len(weights)):
        below, above = weights[bond - 1].shape, weights[bond].shape
        if below[1] != above[0]:
            raise InputError(
                f"the weights of bonds {bond} and {bond + 1} have shapes {below} and {above}, "
                "which share no layer. Give each as lower × upper, from the visible layer up."
            )
    return weights


def _checked_biases(given: Any, widths: tuple[int, ...]) -> tuple[Array, ...]:
    if given is None:
        given = [np.zeros(width) for width in widths]
    if not is_sequence(given) or len(given) != len(widths):
        raise InputError(f"the network has {len(widths)} layers. Give a vector of biases for each.")
    biases = tuple(
        _checked_array(f"the biases of layer {layer}", bias, 1) for layer, bias in enumerate(given)
    )
    if (lengths := tuple(map(len, biases))) != widths:
        raise InputError(
            f"the biases have lengths {lengths}, but the layers have {widths} units. "
            "Give one bias per unit, and each weight matrix as lower × upper."
        )
    return biases


def _checked_loadings(
    given: Any, machine: Machine | None, widths: tuple[int, ...]
) -> tuple[tuple[Array, Array], ...] | None:
    if given is None:
        return None
    loadings = tuple(
        (_checked_array("the loadings", u, 2), _checked_array("the loadings", v, 2))
        for u, v in given
    )
    if machine is None or [(u.shape, v.shape) for u, v in loadings] != [
        tuple((widths[layer % len(widths)], machine.n_modes) for layer in (bond, bond + 1))
        for bond in range(machine.n_bonds)
    ]:
        raise InputError(
            "the loadings do not fit the machine. Give the machine, and for each of its bonds "
            "a pair of (unit, mode) arrays."
        )
    return loadings
