"""The kinds of unit. Each is one file in this folder, and one entry in `UNITS`."""

from dataclasses import replace
from functools import lru_cache

from phasediag.errors import InputError
from phasediag.model.units.bernoulli import BERNOULLI
from phasediag.model.units.gaussian import GAUSSIAN
from phasediag.model.units.relu import RELU
from phasediag.model.units.spin import SPIN
from phasediag.model.units.ternary import TERNARY
from phasediag.model.units.unit import Unit
from phasediag.runtime.numbers import number

UNITS = {unit.name: unit for unit in (SPIN, BERNOULLI, TERNARY, GAUSSIAN, RELU)}


def unit_names() -> str:
    """The kinds as users type them, for help and messages."""
    *others, last = (name + ":D" * unit.tunable for name, unit in UNITS.items())
    return f"{', '.join(others)} or {last}"


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit:
    """The kind that a text like `relu` or `ternary:0.5` names, in any letter case."""
    name, colon, cost = (part.strip() for part in text.lower().partition(":"))
    unit = UNITS.get(name)
    if unit is None or (colon and not unit.tunable):
        raise InputError(f"units {text!r:.60} are unknown. Choose {unit_names()}.")
    if not colon:
        return unit
    try:
        value = float(cost.replace("−", "-"))
    except ValueError:
        raise InputError(f"units {text!r:.60} need a number D. Write it like {name}:0.5.") from None
    return replace(unit, potential=2 * number(f"the {name} units' D", value))
