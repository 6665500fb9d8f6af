"""Phase diagrams of restricted and deep Boltzmann machines, from the replica equations.

The names in ``__all__`` are the public interface. Each is imported on first use, so that
``phasediag --help`` loads no compiler.
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

_HOMES = {
    "AccuracyWarning": "errors",
    "ConvergenceError": "errors",
    "InputError": "errors",
    "Machine": "model.machine",
    "Network": "model.network",
    "State": "api.state",
    "solve": "api.solve",
    "stable_states": "api.solve",
    "refine": "precise.refine",
    "scan": "api.scan",
    "Diagram": "api.phase_diagram",
    "diagram": "api.diagram",
    "boundary": "api.boundary",
    "draw": "simulation.draw",
    "verify": "verification.verify",
    "verify_along": "verification.along",
    "locate": "trained.locate",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'phasediag' has no attribute {name!r}")
    return getattr(import_module(f"phasediag.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
