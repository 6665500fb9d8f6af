"""The values of a discrete law and their probabilities, to any precision."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from phasediag.model.laws import Law
from phasediag.model.laws.tabulated import TabulatedLaw
from phasediag.precise import Context, Real


def listed(law: Law) -> Sequence[tuple[float, float]]:
    """Each value and its weight as they were given. A law that was not given so has none."""
    if not isinstance(law, TabulatedLaw):
        return law.atoms
    if not (law.exact and isinstance(law.record.get("values"), tuple)):
        return ()
    return list(zip(law.record["values"], law.record["weights"], strict=True))


def exact_atoms(mp: Context, law: Law) -> list[tuple[Real, Real]]:
    """Each (probability, value), after the decimals given are centred, diluted and scaled.

    A law that counts as symmetric is mixed with its mirror image, so that it is exactly so.
    """
    given = [(_typed(value), _typed(weight)) for value, weight in listed(law)]
    total, p = sum(weight for _, weight in given), _typed(law.p)
    mean = Fraction(sum(value * weight for value, weight in given), total)
    signs = (1,) if law.skewed else (1, -1)
    chances = defaultdict(Fraction, {Fraction(0): 1 - p})
    for value, weight in given:
        for sign in signs:
            chances[sign * (value - mean)] += p * weight / total / len(signs)
    deviation = mp.sqrt(mp.convert(sum(chance * value**2 for value, chance in chances.items())))
    return [(mp.convert(c), mp.convert(value) / deviation) for value, c in chances.items() if c]


def _typed(number: float) -> Fraction:
    return Fraction(repr(float(number)))
