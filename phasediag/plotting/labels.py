"""The words on a picture of an ensemble: its axes, and its fixed parameters."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phasediag.model.axes import changes
from phasediag.model.breaking import Rsb, theory_name
from phasediag.model.family import Varied
from phasediag.model.keywords import AUTO
from phasediag.model.machine import Machine
from phasediag.plotting.latex import GREEK, literal
from phasediag.plotting.style import symbol

_ENERGIES = ("w", "temperature", "bias", "bias_std", "D", "field", "field_bar")
_UNITS = dict.fromkeys(_ENERGIES, r"/\sigma") | {"beta": r"\sigma"}


def axis_label(machine: Machine, axis: str, axes: Sequence[str], varied: Varied = None) -> str:
    """With σ fixed at 1, energies are in units of σ, unless an unbounded unit sets the scale.

    A family, which has `varied`, has axes whose names are the user's and mean nothing here.
    """
    if varied is not None:
        return _family_axis(axis)
    bounded = all(unit.bounded for unit in machine.layer_units)
    in_sigmas = bounded and bool(np.all(np.array(machine.sigma) == 1))
    in_sigmas &= not any(a.startswith(("sigma", "gain")) for a in axes)
    return f"${symbol(axis)}{_UNITS.get(axis.rstrip('0123456789'), '') * in_sigmas}$"


def _family_axis(name: str) -> str:
    """A letter with any index, like `alpha`, `lambda_`, `beta_c` or `T2`, is mathematics."""
    if re.fullmatch(r"[A-Za-z][0-9]*", name):
        return f"${symbol(name)}$"
    match = re.fullmatch(r"([^\W\d_]+)(?:_?([0-9]+)|_([A-Za-z0-9]*))?", name)
    if match is None or (letter := GREEK.get(match[1], match[1])) not in GREEK.values():
        return literal(name)
    index = match[2] or match[3]
    return f"$\\{letter}" + (rf"_\mathrm{{{index}}}$" if index else "$")


def fixed_parameters(
    machine: Machine, axes: Sequence[str], rsb: Rsb = 0, varied: Varied = None
) -> str:
    """The `fixed_parts` as a caption."""
    return ", ".join(fixed_parts(machine, axes, rsb, varied))


def fixed_parts(
    machine: Machine, axes: Sequence[str], rsb: Rsb = 0, varied: Varied = None
) -> list[str]:
    """Every parameter that the axes leave alone.

    For a family, `machine` is an example, and `varied` names the parameters that are not fixed.
    """
    axes = [*axes, *["temperature"] * ("beta" in axes)] if varied is None else varied
    depth = r"DBM, $L=\infty$" if machine.periodic else f"DBM, $L={machine.n_bonds}$"
    parts = ["RBM" if machine.n_bonds == 1 else depth]
    parts += _units(machine, axes)
    parts += _laws(machine, axes) if _uses_law(machine, axes) else []
    parts += [] if "w" in (varied or ()) else _strengths(machine, axes)
    parts += [] if "widths" in axes else _shape(machine, axes)
    shown = {
        "sigma": machine.bond_sigma if _entries(machine, "sigma", axes) else machine.sigma,
        "gain": machine.gain,
        "rho": machine.rho if machine.n_bonds > 1 else None,
        "temperature": machine.temperature,
        "bias": machine.layer_bias if _entries(machine, "bias", axes) else _nonzero(machine.bias),
        "bias_std": _nonzero(machine.bias_std),
    }
    for name, value in shown.items():
        if value is not None and name not in axes and not (name == "sigma" and "gain" in axes):
            parts += _stated(symbol(name), value, _entries(machine, name, axes))
    parts += [
        part for name in ("field", "field_bar") for part in _field(machine, name, axes, varied)
    ]
    most = "any number" if machine.retrieved == AUTO else f"up to {machine.retrieved}"
    parts += [f"{most} retrieved"] * bool(machine.retrieved)
    return parts + [theory_name(rsb)] * bool(rsb)


def branch_parts(start: Mapping[str, Any] | None) -> list[str]:
    """What a caption says of a result's `start`, if it has one."""
    return [f"branch of {literal(str(start['name']))}"] if start else []


def _nonzero(value: ArrayLike) -> ArrayLike | None:
    return value if np.any(value) else None


def _units(machine: Machine, axes: Sequence[str]) -> list[str]:
    """The kinds of unit, with any D that is fixed. Spins go without saying."""
    units = machine.layer_units[: None if isinstance(machine.units, tuple) else 1]
    titles = [
        unit.title
        + f" ($D={unit.potential / 2:.4g}$)" * (unit.tunable and "D" not in axes)
        + rf" ($\Omega={unit.omega:.4g}$)" * bool(unit.omega and not {"omega", "D"} & {*axes})
        for unit in units
    ]
    return (
        [] if machine.all_spins else ["–".join(_cut(titles, 4)).replace(r"\ldots", "…") + " units"]
    )


def _uses_law(machine: Machine, axes: Sequence[str]) -> bool:
    """Whether a mode, a retrieved column or a field has loadings anywhere along the axes."""
    varied = any(re.fullmatch(r"(w|field|field_bar)\d*", axis) for axis in axes)
    fields = any(np.any(row) for rows in (machine.field, machine.field_bar) for row in rows or ())
    return varied or fields or bool(machine.retrieved) or bool(machine.bond_w.any())


def _laws(machine: Machine, axes: Sequence[str]) -> list[str]:
    """The laws, with any p that is fixed."""
    laws = machine.layer_laws[: None if isinstance(machine.law, tuple) else 1]
    titles = "–".join(_cut([literal(law.title) for law in laws], 4)).replace(r"\ldots", "…")
    fixed = [law.p for law in laws if law.diluted and "p" not in axes]
    return [f"{titles} loadings", *(_stated("p", fixed, {}) if fixed else [])]


def _field(machine: Machine, name: str, axes: Sequence[str], varied: Varied) -> list[str]:
    """A field, unless all of it that is not 0 lies on the axes."""
    if name in (varied or ()):
        return []
    entries = _entries(machine, name, axes) | ({0: symbol(name)} if name in axes else {})
    rows = np.array(getattr(machine, name) or [[0.0]])
    if len(rows) == 1 and not np.delete(rows, [i for i in entries if i < rows.size]).any():
        return []
    texts = [[f"{value:.4g}" for value in row] for row in rows]
    texts[0] = [entries.get(i, text) for i, text in enumerate(texts[0])]
    return _written(symbol(name), texts)


def _strengths(machine: Machine, axes: Sequence[str]) -> list[str]:
    if "w" not in axes:
        return _stated("w", machine.w, _entries(machine, "w", axes))
    ratios = changes(machine, "w", 1.0)["w"]
    return _stated(r"w_\alpha/w", ratios, {}) if ratios.size > 1 else []


def _shape(machine: Machine, axes: Sequence[str]) -> list[str]:
    varied = _entries(machine, "width", axes)
    if varied or machine.widths is not None:
        return _stated("N", machine.layer_widths, varied)
    return [] if machine.periodic or "kappa" in axes else [rf"$\kappa={machine.kappa:g}$"]


def _entries(machine: Machine, parameter: str, axes: Sequence[str]) -> dict[int, str]:
    """The entries of a parameter that are axes, with their symbols."""
    labels = (a.removeprefix(parameter) for a in axes if a.startswith(parameter))
    first = 0 if parameter in ("width", "bias") else 1
    return {int(n) - first: symbol(parameter + n) for n in labels if n.isdigit()}


def _stated(name: str, value: ArrayLike, varied: dict[int, str]) -> list[str]:
    """`name = value`, with a long list cut short. Nothing, if every entry is an axis."""
    rows = np.atleast_2d(value)
    if len(varied) == rows.shape[1]:
        return []
    return _written(name, [[varied.get(i, f"{v:.4g}") for i, v in enumerate(r)] for r in rows])


def _written(name: str, rows: list[list[str]]) -> list[str]:
    """A caption may be broken between the rows."""
    text = ";$ $".join(_cut([",\\,".join(_cut(row, 6)) for row in rows], 3))
    return [f"${name}={text}$" if np.size(rows) == 1 else f"${name}=({text})$"]


def _cut(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most else [*items[: most - 2], r"\ldots", items[-1]]
