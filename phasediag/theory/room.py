"""The arrays in which one thread solves machines of one shape."""

import math
from typing import Any

import numpy as np

from phasediag.errors import InputError
from phasediag.model.machine import Machine
from phasediag.model.units import Unit
from phasediag.runtime.jit import Records, routine
from phasediag.theory import records
from phasediag.theory.layer import (
    atoms,
    average,
    general,
    laws,
    levels,
    parseval,
    series,
    two_valued,
)
from phasediag.theory.layer.unit import piece_records
from phasediag.theory.potential import restrain, set_potential
from phasediag.theory.records import MOST_WAVES, Room
from phasediag.theory.tolerances import TOLERANCES

LARGEST_ROOM = 2 * 2**30
"""In bytes. It limits bonds and modes jointly."""


def room_bytes(machine: Machine) -> int:
    """The memory of a room. Refuses a machine whose bonds and modes are jointly too many."""
    shapes = _shapes(machine).items()
    needed = sum(math.prod(shape) * Room.fields[name][0].itemsize for name, shape in shapes)
    if needed > LARGEST_ROOM:
        raise InputError(
            f"{machine.n_bonds:,} bonds of {machine.n_overlaps:,} modes would need "
            f"{needed / 2**30:,.1f} GiB of memory, and the limit is {LARGEST_ROOM >> 30} GiB. "
            "Use fewer modes in w, or a smaller depth."
        )
    return needed


def new_room(
    machine: Machine, rule: int, nodes: Records, chi_is_unknown: bool, dense: bool
) -> Room:
    """A room that knows the machine's shape and its units, but none of its parameters.

    `rule` is one of those in `layer.average`, and `nodes` are those of its Gauss–Hermite rules.
    """
    pieces = np.concatenate([piece_records(unit) for unit in machine.distinct_units]).view(
        records.PIECE
    )
    law = machine.loading_law
    sizes = law.bound, laws.core_of(law), law.fourth_moment, len(law.atoms)
    room = Room.of(
        pieces=pieces,
        rules=nodes,
        law=np.array([(laws.kind_of(law), law.skewed, *sizes, rule)], records.LAW),
        atoms=np.array(list(law.atoms), records.ATOM),
        **{k: np.zeros(shape, Room.fields[k][0]) for k, shape in _shapes(machine, dense).items()},
    )
    _set_units(room, machine)
    _set_shape(room, machine)
    room.layers["chi_is_unknown"] = chi_is_unknown
    room.point["dense"], room.point["coarseness"] = dense, 1
    room.point["marginal"], room.point["slack"] = TOLERANCES.marginal, TOLERANCES.slack
    return room


def _set_units(room: Room, machine: Machine) -> None:
    """Describe each layer's unit. The room's pieces are those of the distinct units in turn."""
    layers, first = room.layers, 0
    names = np.array([unit.name for unit in machine.layer_units])
    for unit in machine.distinct_units:
        own = names == unit.name
        for name, value in _described(unit, first, machine.loading_law.normal).items():
            layers[name][own] = value
        first += len(unit.pieces)


def _set_shape(room: Room, machine: Machine) -> None:
    """Join the layers by their bonds, name the columns of x, and find the machine's routines."""
    layers, places, law = room.layers, np.arange(machine.n_layers), machine.loading_law
    m_bar, m, (chi, y) = np.split(np.arange(1, room.x.shape[1]), [machine.n_overlaps, -2])
    room.modes["m_place"], room.modes["m_bar_place"] = m, m_bar
    room.point["chi_column"], room.point["y_column"] = chi, y
    layers["below"] = (places - 1) % len(places) if machine.periodic else places - 1
    layers["above"] = np.where(places < machine.n_bonds, places, -1)
    room.bonds["lower"] = places[: machine.n_bonds]
    room.bonds["upper"] = (places[: machine.n_bonds] + 1) % len(places)
    room.modes["column"][:, machine.n_modes :], room.modes["copies"] = True, 1
    room.point["ring"], room.point["heating"] = machine.periodic, 1
    room.point["normal"] = law.normal
    if not law.normal:
        sum_level = levels.sum_complex_level if law.skewed else levels.sum_real_level
        room.point["over_law"], room.point["sum_level"] = map(
            routine, (average.over_law, sum_level)
        )
    room.point["restrain"] = routine(restrain) if machine.can_diverge else 0


def _described(unit: Unit, first: int, normal: bool) -> dict[str, Any]:
    """The fields of a layer that describe its unit, whose pieces begin at `first`."""
    two = len(unit.values) == len(unit.pieces) == 2 and all(p.g == 1 for p in unit.pieces)
    lower, upper = (
        min((p.a - unit.potential for p in unit.pieces if end in p[:2]), default=math.inf)
        for end in (-math.inf, math.inf)
    )
    softest = [p for p in unit.pieces if p.high == math.inf and p.a == unit.potential]
    averages = two_valued if two else general
    return {
        "first_piece": first,
        "end_piece": first + len(unit.pieces),
        "mirrored": unit.mirrored,
        "discrete": bool(unit.values),
        "unbounded": not unit.bounded,
        "linear": unit.linear,
        "q_bound": max(unit.low**2, unit.high**2),
        "span": unit.high - unit.low,
        "two_valued": two,
        "set_potential": 0 if unit.bounded else routine(set_potential),
        "find_bends": routine(averages.find_bends),
        "fill_waves": 0 if normal else routine((two_valued if two else series).fill_waves),
        "over_gaussian": routine(averages.over_gaussian),
        "middle": (unit.high + unit.low) / 2 if two else 0,
        "half": (unit.high - unit.low) / 2 if two else 0,
        "threshold": min(-p.b for p in softest) if softest and lower else -math.inf,
        "lower_tail": lower,
        "upper_tail": upper,
    }


def _shapes(machine: Machine, dense: bool = False) -> dict[str, tuple[int, ...]]:
    """Those of the arrays that begin as zeros."""
    layers, bonds, modes = machine.n_layers, machine.n_bonds, machine.n_overlaps
    law = machine.loading_law
    size, terms, values = 3 * layers + 2 * bonds * modes, min(bonds, 2) * modes, len(law.atoms)
    table = (layers, 3 + 2 * modes)
    band = (size, 2 * min(size - 1, size if dense else 6 * modes + 8) + 1)
    pieces = max(len(unit.pieces) for unit in machine.distinct_units)
    factors = 0 if law.normal else 2 * terms + 1
    half = min(terms // 2, atoms.MOST_IN_HALF.bit_length()) if values else 0
    listed = min((values + 1) ** half, atoms.MOST_IN_HALF)
    return {
        "x": table,
        "saved": table,
        "direction": table,
        "point": (1,),
        "layers": (layers,),
        "bonds": (bonds,),
        "modes": (bonds, modes),
        "averages": (layers + 1,),
        "edges": (bonds,),
        "unknowns": (size,),
        "jacobian": band,
        "lu": band,
        "terms": (terms,),
        "pair_chi": (terms, terms),
        "bends": (pieces * (3 + pieces),),
        "listed": (listed,),
        "totals": (listed + 1, 1 + half),
        "factors": (2 * terms,),
        "phases": (2 * terms, laws.N_PHASES, values),
        "samples": (series.N_ROWS, series.BATCH),
        "waves": (0 if law.normal else MOST_WAVES, parseval.N_SERIES),
        "block": (parseval.N_ROWS, parseval.BLOCK),
        "real_spectra": (factors * (not law.skewed), parseval.N_SPECTRA, parseval.BLOCK),
        "complex_spectra": (factors * law.skewed, parseval.N_SPECTRA, parseval.BLOCK),
    }
