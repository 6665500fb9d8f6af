"""A solution of the saddle-point equations, as users see it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from phasediag.api.report import state_report
from phasediag.arrays import Array, Indices
from phasediag.errors import InputError
from phasediag.model.breaking import Approximable, Rsb, theory_name
from phasediag.model.machine import Machine
from phasediag.runtime.files import PathLike, Size, Style, check_output, stamp
from phasediag.runtime.report import Section, as_html
from phasediag.storage.state import SUFFIXES, save_overlaps

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMAT_VERSION = 1

Value = TypeVar("Value")


class _OnFirstUse(Generic[Value]):
    """A field that, unless it is given, is computed by the state's `_respond` when first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, state: "State | None", owner: type | None = None) -> Value:
        if state is None:  # The dataclass asks for the default.
            return None  # type: ignore[return-value]
        known = vars(state)
        if known.get(self._name) is None:
            known[self._name] = state._response(self._name)
        return known[self._name]

    def __set__(self, state: "State", value: Value) -> None:
        vars(state)[self._name] = value


@dataclass(frozen=True, eq=False, kw_only=True)
class State(Approximable):
    """A locally stable state. Energies and entropy are per unit.

    Attributes:
        machine: The machine that it belongs to.
        phase: "P" (paramagnet), "SG" (spin glass), "F" (one mode per bond at most) or "CM"
            (compositional: some bond has several).
        condensed_modes: How many modes are condensed, (bond,).
        q: The Edwards–Anderson overlaps, which are the largest, (layer,).
        q_min: The least overlaps, (layer,). They equal q where replica symmetry holds.
        q_plateau: The overlaps within one pure state, (layer,). They exceed q only between the
            dynamic and Kauzmann lines.
        complexity: The logarithm of the number of pure states between those lines, and else 0.
        self_overlap: Q, the mean of s², (layer,). It is 1 for spins.
        chi: The susceptibility within one pure state, (Q − q)/T, (layer,).
        chi_equilibrium: That at equilibrium, (Q − ∫ q dx)/T, (layer,).
        m: The overlap of each bond's lower layer with each mode's u, (bond, mode). Retrieved
            columns follow the modes, the strongest first.
        m_bar: That of its upper layer with the mode's v, (bond, mode).
        at_eigenvalue: Above 1, the symmetry would break further. It is 1 for the full solution,
            and otherwise infinite at T = 0, unless σ = 0.
        replica_symmetric: Whether replica symmetry holds.
        rsb: How far it was allowed to break.
        approximate: Whether further breaking would change the values, and perhaps the phase.
        error: An estimate of the numerical error in the free energy.
        residual: The largest violation of the equations.
        quadrature: "hermite" if Gauss–Hermite served every layer. Any other route is "fourier".
        magnetisation: The mean of s, (layer,).
        susceptibility: The slope of the whole machine's mean s, in a bias added to every unit.
        mode_susceptibility: The slope of m in a field along that mode's u, (bond, mode). It is
            infinite on a line where the mode sets in, and along a ring of states.
        specific_heat: de/dT.

    The last three are equilibrium responses, with the order parameters free to follow. They are
    NaN where they cannot be had reliably. They and the magnetisation are computed on first use.
    """

    machine: Machine
    phase: str
    condensed_modes: Indices
    q: Array
    m: Array
    m_bar: Array
    free_energy: float
    energy: float
    entropy: float
    at_eigenvalue: float
    replica_symmetric: bool
    residual: float
    quadrature: str
    rsb: Rsb = 0
    q_min: Array = None  # type: ignore[assignment]
    chi: Array = None  # type: ignore[assignment]
    chi_equilibrium: Array = None  # type: ignore[assignment]
    error: float = 0.0
    self_overlap: Array = None  # type: ignore[assignment]
    q_plateau: Array = None  # type: ignore[assignment]
    complexity: float = 0.0
    magnetisation: _OnFirstUse[Array] = _OnFirstUse()
    susceptibility: _OnFirstUse[float] = _OnFirstUse()
    mode_susceptibility: _OnFirstUse[Array] = _OnFirstUse()
    specific_heat: _OnFirstUse[float] = _OnFirstUse()
    _corners: tuple[Array, Array] | None = field(default=None, repr=False)
    _respond: Callable[[], Mapping[str, Any]] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        """What is left out follows from replica symmetry, for spins."""
        super().__post_init__()
        gap = (1 - np.asarray(self.q)) / (self.machine.temperature or np.nan)
        chi = gap if self.chi is None else self.chi
        own = np.ones(np.shape(self.q))
        implied = {"q_min": self.q, "chi": chi, "chi_equilibrium": chi, "self_overlap": own}
        for name, value in (implied | {"q_plateau": self.q}).items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, np.array(value))

    def _response(self, name: str) -> Any:
        """A state that was built by hand has no equations, so its responses are NaN."""
        if self._respond:
            return self._respond()[name]
        like = {"magnetisation": self.q, "mode_susceptibility": self.m}
        return np.full(np.shape(like[name]), np.nan) if name in like else np.nan

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the responses themselves, and nothing of the solver."""
        return {f.name: getattr(self, f.name) for f in fields(self)} | {"_respond": None}

    def _repr_html_(self) -> str:
        title = Section(f"State: {self._title}", [f"{self.machine!r:.1000}"])
        return as_html(title, *state_report(self))

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain numbers and lists, with the machine as its keywords."""
        values = {f.name: getattr(self, f.name) for f in fields(self) if f.repr}
        plain = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in values.items()}
        return plain | {"machine": self.machine.to_dict()}

    def q_of(self, x: ArrayLike | None = None, *, y: ArrayLike | None = None) -> Array:
        """Parisi's q(x) for each layer, (layer, …), at x from 0 to 1.

        At T = 0 it rises only at x = 0, so give y = x/T instead.
        """
        temperature, given = self.machine.temperature, np.asarray(y if x is None else x)
        usable = (x is None) != (y is None) and given.dtype.kind in "iuf"
        if not usable or not ((given >= 0) & (given <= (np.inf if x is None else 1))).all():
            raise InputError("q_of takes either x, from 0 to 1, or y = x/T, from 0 up.")
        if x is not None:
            given = given / temperature if temperature else np.where(given > 0, np.inf, 0)
        corners, levels = self._curve
        return np.array([np.interp(given, corners, row) for row in levels])

    def plot(self, axes: "Sequence[Axes] | None" = None, **look: Any) -> "Sequence[Axes]":
        """Draw each layer's q(x) and P(q) on a pair of axes, new ones by default, and return them.

        Of a deep machine, six layers are drawn. Other keywords go to matplotlib's `plot`.
        """
        from phasediag.plotting.overlaps import plot_overlaps

        return plot_overlaps(self.machine, self._title, *self._curve, axes, **look)

    def save(self, path: PathLike, *, size: Size | None = None, style: Style | None = None) -> None:
        """Write q(x) as a table (.csv), or draw it (.png, .pdf, .svg, .eps)."""
        record = self.to_dict() | stamp("state", FORMAT_VERSION)
        target = check_output(path, SUFFIXES)
        save_overlaps(target, self.machine, self._title, *self._curve, record, size, style)

    @property
    def _curve(self) -> tuple[Array, Array]:
        """The corners of q(y). They run from `q_min` to `q`, also if those have been replaced."""
        low, high = np.asarray(self.q_min)[:, None], np.asarray(self.q)[:, None]
        if self._corners is None:
            return np.zeros(1), high
        y, levels = self._corners
        shares = (levels - levels[:, :1]) / np.fmax(np.ptp(levels, axis=1, keepdims=True), 1e-300)
        return y, low + (high - low) * shares

    @property
    def _title(self) -> str:
        return f"{self.phase}, {theory_name(self.rsb)}" + " (approximate)" * self.approximate
