"""How far replica symmetry is broken: not at all, in some steps, or in full."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from phasediag.errors import InputError
from phasediag.runtime.numbers import whole_number

Rsb = int | Literal["full"]

MOST_STEPS = 8


def checked_rsb(rsb: Any) -> Rsb:
    """0, a number of steps, or "full". The number may be text, as on the command line."""
    text = str(rsb).strip().lower()
    if text == "full":
        return "full"
    try:
        return whole_number("rsb", int(text) if isinstance(rsb, str) else rsb, 0, MOST_STEPS)
    except ValueError:
        raise InputError(
            f"rsb = {rsb!r:.30} is not allowed. Give from 0 to {MOST_STEPS} steps, or full."
        ) from None


def theory_name(rsb: Rsb) -> str:
    """The theory in words, for captions and messages."""
    return "full RSB" if rsb == "full" else f"{rsb}-step RSB" if rsb else "replica symmetric"


@dataclass(frozen=True, eq=False)
class Approximable:
    """A result that says whether further breaking of replica symmetry would change it.

    Unless that is given, it is so wherever the symmetry does not hold.
    """

    approximate: bool = field(default=None, kw_only=True)  # type: ignore[assignment]

    def __init_subclass__(cls) -> None:
        """A dataclass would print this inherited field first, before those that say what it is."""
        if "__repr__" not in vars(cls):
            cls.__repr__ = Approximable.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        flag, *own = (f"{f.name}={getattr(self, f.name)!r}" for f in fields(self) if f.repr)
        return f"{type(self).__qualname__}({', '.join([*own, flag])})"

    def __post_init__(self) -> None:
        if self.approximate is None:
            object.__setattr__(self, "approximate", not self.replica_symmetric)  # type: ignore[attr-defined]
