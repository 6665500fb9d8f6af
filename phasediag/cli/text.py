"""Machines and states as plain text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from phasediag.model.machine import Machine
from phasediag.model.phases import PHASE_NAMES

if TYPE_CHECKING:
    from phasediag.api.state import State

APPROXIMATE = "approximate: replica symmetry is broken"


def machine_line(machine: Machine, axes: Sequence[str] = ()) -> str:
    """The machine's keywords, less those that an axis replaces whole."""
    keywords = machine.to_dict()
    varied = set(axes) - ({"w"} if np.size(machine.w) > 1 else set())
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
        (
            "replica_symmetric",
            "yes" if state.replica_symmetric else f"no; values are {APPROXIMATE}",
        ),
        ("condensed_modes", _row(fields["condensed_modes"])),
        ("q", _row(fields["q"])),
    ]
    for name in ("m", "m_bar"):
        for bond, row in enumerate(fields[name], start=1):
            rows.append((name if len(fields[name]) == 1 else f"{name}, bond {bond}", _row(row)))
    rows += [(k, _row([fields[k]])) for k in ("free_energy", "energy", "entropy", "at_eigenvalue")]
    rows += [("residual", f"{float(fields['residual']):.1e}"), ("quadrature", fields["quadrature"])]
    return "\n".join(f"{name:19}{text}" for name, text in rows)


def _row(values: Sequence[Any]) -> str:
    return "  ".join(v if isinstance(v, str) else f"{v:.10g}" for v in values)
