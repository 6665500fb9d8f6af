"""The laws of the loadings u and v. Each is one file in this folder, and one entry in `LAWS`."""

from dataclasses import replace
from functools import lru_cache

from phasediag.errors import InputError
from phasediag.model.laws.binary import BINARY, SPARSE
from phasediag.model.laws.gaussian import GAUSSIAN
from phasediag.model.laws.laplace import LAPLACE
from phasediag.model.laws.law import Law
from phasediag.model.laws.uniform import UNIFORM
from phasediag.runtime.numbers import number

LAWS = {law.name: law for law in (GAUSSIAN, BINARY, UNIFORM, LAPLACE, SPARSE)}

SMALLEST_P = 1e-4


def law_names() -> str:
    """The laws as users type them, for help and messages."""
    *others, last = (name + ":p" * law.diluted for name, law in LAWS.items())
    return f"{', '.join(others)} or {last}"


@lru_cache(maxsize=1024)
def parse_law(text: str) -> Law:
    """The law that a text like `laplace` or `sparse:0.1` names, in any letter case."""
    name, colon, p = (part.strip() for part in text.lower().partition(":"))
    law = LAWS.get(name)
    if law is None or (colon and not law.diluted):
        raise InputError(f"law {text!r} is unknown. Choose {law_names()}.")
    if not law.diluted:
        return law
    try:
        fraction = float(p.replace("−", "-"))
    except ValueError:
        raise InputError(
            f"law {text!r} needs the fraction p of nonzero loadings. Write it like {name}:0.1."
        ) from None
    return replace(law, p=number(f"the {name} law's p", fraction, SMALLEST_P, 1))
