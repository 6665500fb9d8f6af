"""Where a mode first condenses, and the ρ* at which depth makes no difference to that."""

from functools import cache

from scipy.optimize import brentq

from phasediag import ConvergenceError, Machine, boundary

Depth = int | str


def crossing(machine: Machine, axis: tuple, *kinds: str) -> float | None:
    """The first place along the axis where a line of one of these kinds is crossed."""
    return next((line.value for line in boundary(machine, axis) if line.kind in kinds), None)


@cache
def onset(machine: Machine) -> float:
    """w_c, the least w at which the machine is in F."""
    window = ("w", 0, 3 * max(1, machine.temperature))
    if (value := crossing(machine, window, "P/F", "SG/F")) is None:
        raise ConvergenceError(f"no onset was found for {machine}. Please report this.")
    return value


@cache
def triple_onset(machine: Machine) -> float:
    """w_c at the machine's own triple point.

    That is where P/SG meets P/F. The P/F line does not depend on σ, so it is taken at σ = 0.
    """
    glass = crossing(machine.replace(w=0), ("temperature", 0.5, 2), "P/SG")
    return onset(machine.replace(sigma=0, temperature=glass))


@cache
def rho_star(depth: Depth, temperature: float | None) -> float:
    """The ρ at which this depth has the RBM's onset, or 0 if its onset is never later.

    The two are compared at a common `temperature` or, with None, each at its own triple point.
    """
    measure = triple_onset if temperature is None else onset
    rbm = Machine(temperature=temperature or 0)

    def delay(rho: float) -> float:
        """Positive if the deep machine orders later. As a ratio it is nearly linear in ρ."""
        return 1 - measure(rbm) / measure(rbm.replace(depth=depth, rho=rho))

    return brentq(delay, 0, 0.9, xtol=1e-8) if delay(0) > 1e-8 else 0.0
