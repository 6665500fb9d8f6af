"""From what a user gives as a law to a `Law`, and to the record that rebuilds it.

A record is {"distribution": name, "shapes": […]} for one of the distributions in `scipy.stats`.
Any other is {"values": […], "weights": […]}, with "quadrature": true if these stand for a density.
A long list of numbers is packed as text: little-endian doubles, through zlib and then Base64.
"""

import base64
import os
import warnings
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.laws import law_names, parse_law
from phasediag.model.laws.atoms import MOST_ATOMS, Atoms, mean_and_deviation, merged
from phasediag.model.laws.distributions import distribution_atoms, is_distribution
from phasediag.model.laws.law import Law
from phasediag.model.laws.tabulated import TabulatedLaw, tabulate
from phasediag.runtime.numbers import LARGEST, numbers

Laws = str | TabulatedLaw | tuple[str | TabulatedLaw, ...]

MOST_VALUES = 5_000_000

_ON_THE_LINE = {"vonmises": "vonmises_line"}
"""SciPy's densities that repeat for ever, each with the distribution of its draws."""


def checked_law(given: Any) -> str | TabulatedLaw:
    """What a machine holds: the standard spelling of a built-in law, or else the law itself."""
    law = _law(given)
    return law if isinstance(law, TabulatedLaw) else str(law)


def checked_laws(given: Any) -> Laws:
    """One law for all layers, or a tuple with one for each. A list of numbers is one law."""
    entries = given.split(",") if isinstance(given, str) else given
    if not (isinstance(entries, list | tuple) and entries and _is_one_law(entries[0])):
        return checked_law(given)
    if not all(map(_is_one_law, entries)):
        raise InputError(
            "the law lists both laws and numbers. Give each layer a name, a distribution, or "
            '{"values": […]}.'
        )
    held = tuple(map(checked_law, entries))
    return held[0] if len(held) == 1 else held


def _is_one_law(entry: Any) -> bool:
    return isinstance(entry, str | Law | Mapping) or is_distribution(entry)


def laws_record(laws: Laws) -> Any:
    """What a machine holds, fit for JSON."""
    if isinstance(laws, tuple):
        return tuple(map(laws_record, laws))
    return laws if isinstance(laws, str) else dict(laws.record)


def require_few_values(count: int, name: str) -> None:
    """Refuse a list that is too long. `name` is what the message calls it."""
    if count > MOST_VALUES:
        raise InputError(
            f"{name} has {count:,} values, and the limit is {MOST_VALUES:,}. "
            "Give a random sample of them."
        )


def _law(given: Any) -> Law:
    if isinstance(given, Law):
        return given
    if isinstance(given, str):
        return parse_law(given)
    if isinstance(given, Mapping):
        return _from_record(given)
    if is_distribution(given):
        return _from_distribution(given)
    if hasattr(given, "__len__") and not isinstance(given, set | frozenset | bytes):
        values = _finite_numbers(given)
        return _from_values(values, np.ones(len(values)))
    remedy = "Load its values with NumPy, and give" if isinstance(given, os.PathLike) else "Give"
    raise InputError(
        f"law {given!r:.60} is not understood. {remedy} a list of values, a frozen SciPy "
        f"distribution of one variable, or {law_names()}."
    )


def _finite_numbers(given: Any) -> Array:
    """All the entries of a list or an array, (value,)."""
    try:
        require_few_values(len(given), "the law")
        values = np.ma.compressed(given) if np.ma.isMaskedArray(given) else np.asarray(given)
    except InputError:
        raise
    except (ValueError, TypeError, RuntimeError):
        values = np.array(None)
    if values.dtype.kind not in "biuf":
        raise InputError("the law's values are not all real numbers. Give a flat list of numbers.")
    require_few_values(values.size, "the law")
    if values.ndim == 2 and values.shape[1] == 2 and _are_chances(values[:, 1]):
        raise InputError(
            "the law looks like pairs of a value and its probability. Give a flat list of equally "
            "likely values, or scipy.stats.rv_discrete(values=(values, probabilities))."
        )
    values = values.astype(float).ravel()
    if not (usable := np.abs(values) < 1e300).all():
        raise InputError(
            f"the law's value {usable.argmin() + 1:,} (counting from 1) is "
            f"{values[usable.argmin()]}. Remove it, or give a finite number."
        )
    return values


def _are_chances(column: Array) -> bool:
    return len(column) > 1 and bool((column > 0).all() and np.isclose(column.sum(), 1))


def _from_values(values: Array, weights: Array, whole: bool = True) -> Law:
    values, weights = merged(values, weights)
    record = {"values": _packed(values), "weights": _packed(weights)}
    return tabulate(
        f"tabulated({len(values)})",
        Atoms(values, weights / weights.sum()),
        record if whole else record | {"quadrature": True},
        whole,
    )


def _from_distribution(distribution: Any) -> Law:
    """A distribution that SciPy knows by name is recorded by name, and any other by its atoms."""
    from scipy import stats

    family = getattr(distribution, "dist", distribution)
    known: Any = getattr(stats, str(getattr(family, "name", "")), None)
    listed = type(known) is type(family) and (family.a, family.b) == (known.a, known.b)
    name = family.name if listed else type(family).__name__
    with _evaluating(name):
        if listed:
            keys = (family.shapes or "").replace(",", " ").split()
            given = dict(zip(keys, getattr(distribution, "args", ()), strict=False))
            given |= getattr(distribution, "kwds", {})
            median = distribution.median()
            if np.ndim(median) == 0 and np.isfinite(median):
                shapes = [given[key] for key in keys]
                if all(np.ndim(shape) == 0 and abs(shape) <= LARGEST for shape in shapes):
                    return _named(name, tuple(map(float, shapes)))
        atoms, whole = distribution_atoms(distribution, name)
    return _from_values(*atoms, whole)


@lru_cache(maxsize=64)
def _named(name: str, shapes: tuple[float, ...]) -> Law:
    """The law of a distribution in `scipy.stats`. Its `loc` and `scale` make no difference."""
    from scipy import stats

    family = getattr(stats, _ON_THE_LINE.get(name, name), None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise InputError(f"the law {name!r:.60} is no distribution of scipy.stats. Check its name.")
    if len(shapes) != family.numargs:
        raise InputError(
            f"the law {name} has the shapes [{family.shapes or ''}]. Give one of each."
        )
    title = f"{name}({','.join(f'{shape:g}' for shape in shapes)})".removesuffix("()")
    with _evaluating(title):
        given, whole = distribution_atoms(family(*shapes), title)
    values, weights = merged(*given)
    atoms = Atoms(values, weights / weights.sum())
    sample = partial(_sample, family(*shapes), *mean_and_deviation(atoms))
    return tabulate(title, atoms, {"distribution": name, "shapes": shapes}, whole, sample)


def _sample(
    frozen: Any, mean: float, deviation: float, rng: np.random.Generator, shape: tuple[int, ...]
) -> Array:
    return np.asarray((frozen.rvs(size=shape, random_state=rng) - mean) / deviation)


@contextmanager
def _evaluating(name: str) -> Iterator[None]:
    """Silence the overflows of far tails, and report whatever a distribution raises."""
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except (TypeError, ValueError, ArithmeticError, RuntimeError) as error:
        raise InputError(
            f"the law {name} cannot be evaluated ({error}). Give a distribution with its "
            "parameters, like scipy.stats.gamma(2), or a large sample of it."
        ) from None


def _from_record(record: Mapping[str, Any]) -> Law:
    if set(record) - {"shapes"} == {"distribution"}:
        shapes = record.get("shapes", ())
        empty = isinstance(shapes, list | tuple) and not shapes
        return _named(
            str(record["distribution"]), () if empty else numbers("shapes", shapes, -LARGEST)
        )
    if set(record) - {"quadrature", "weights"} != {"values"}:
        raise InputError(
            f"the law has the keys {list(record)!s:.60}. Give values and weights, or a "
            "distribution and its shapes."
        )
    values = _unpacked(record["values"])
    weights = _unpacked(record["weights"]) if "weights" in record else np.ones(len(values))
    if len(values) != len(weights) or (weights < 0).any():
        raise InputError("the law's weights do not fit its values. Give one each, of 0 or more.")
    return _from_values(values, weights, not record.get("quadrature"))


def _packed(entries: Array) -> tuple[float, ...] | str:
    if len(entries) <= MOST_ATOMS:
        return tuple(entries.tolist())
    return base64.b64encode(zlib.compress(entries.astype("<f8").tobytes(), 1)).decode()


def _unpacked(entries: Any) -> Array:
    if isinstance(entries, str):
        stream = zlib.decompressobj()
        try:
            entries = np.frombuffer(
                stream.decompress(base64.b64decode(entries), 8 * MOST_VALUES + 8), "<f8"
            )
        except (ValueError, zlib.error):
            entries = None
        if entries is None or not stream.eof:
            raise InputError("the law's packed values are damaged. Copy the file again.")
    return _finite_numbers(entries)
