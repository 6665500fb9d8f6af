"""Machines and states as plain text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from phasediag.model.breaking import Rsb, theory_name
from phasediag.model.machine import Machine
from phasediag.model.phases import PHASE_NAMES

if TYPE_CHECKING:
    from phasediag.api.state import State


def approximate_note(rsb: Rsb) -> str:
    """Why a result is only approximate."""
    return "approximate: replica symmetry " + ("breaks further" if rsb else "is broken")


def machine_line(machine: Machine, axes: Sequence[str] = ()) -> str:
    """The machine's keywords, less those that an axis replaces whole. Spins go without saying."""
    keywords = machine.to_dict() | {"law": str(machine.law)}
    varied = set(axes) - ({"w"} if np.size(machine.w) > 1 else set())
    varied |= {"sigma"} if "gain" in axes else set()
    varied |= {k for k, plain in (("units", "spin"), ("retrieved", 0)) if keywords[k] == plain}
    return "machine: " + " ".join(
        f"{k}={_typed(v)}" for k, v in keywords.items() if k not in varied
    )


def _typed(value: Any) -> str:
    if isinstance(value, tuple):
        return (";" if isinstance(value[0], tuple) else ",").join(map(_typed, value))
    return value if isinstance(value, str) else f"{value:.12g}"


def state_lines(state: "State", precise: dict[str, Any] | None = None) -> str:
    """A state as a table. `precise` holds fields as decimal strings, which replace its own."""
    fields = state.to_dict() | (precise or {})
    rows = [
        ("phase", f"{state.phase} ({PHASE_NAMES[state.phase]})"),
        ("replica_symmetric", "yes" if state.replica_symmetric else _broken(state)),
        ("condensed_modes", _row(fields["condensed_modes"])),
        ("q", _row(fields["q"])),
    ]
    if not state.machine.all_spins:
        rows += [(k, _row(fields[k])) for k in ("self_overlap", "chi")[: 1 if state.rsb else 2]]
    if state.rsb:
        rows += [(k, _row(fields[k])) for k in ("q_min", "chi", "chi_equilibrium")]
    for name in ("m", "m_bar"):
        for bond, row in enumerate(fields[name], start=1):
            rows.append((name if len(fields[name]) == 1 else f"{name}, bond {bond}", _row(row)))
    rows += [(k, _row([fields[k]])) for k in ("free_energy", "energy", "entropy", "at_eigenvalue")]
    rows += [("residual", f"{float(fields['residual']):.1e}"), ("quadrature", fields["quadrature"])]
    if state.rsb:
        rows[-1] = ("error", f"{state.error:.0e} in free_energy")
    if state.approximate:
        rows.append(("note", "The phase may be wrong too. --rsb full gives the exact state."))
    return "\n".join(f"{name:19}{text}" for name, text in rows)


def _broken(state: "State") -> str:
    notes = [f"solved with {theory_name(state.rsb)}"] * bool(state.rsb)
    return "; ".join(
        ["no", *notes, *[f"values are {approximate_note(state.rsb)}"] * state.approximate]
    )


def _row(values: Sequence[Any]) -> str:
    return "  ".join(v if isinstance(v, str) else f"{v:.10g}" for v in values)
