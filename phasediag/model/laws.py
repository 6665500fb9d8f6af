"""The laws of the loadings u and v. Each has mean 0 and variance 1."""

from dataclasses import dataclass

from phasediag.errors import InputError
from phasediag.model.numbers import number

FAMILIES = ("gaussian", "binary", "uniform", "laplace", "sparse")

SMALLEST_P = 1e-4


@dataclass(frozen=True)
class Law:
    """A family of laws, and the probability p that a loading is not zero (1 unless sparse)."""

    family: str
    p: float = 1.0

    @classmethod
    def parse(cls, text: object) -> "Law":
        """Read `gaussian`, `binary`, `uniform`, `laplace` or `sparse:p`, in any letter case."""
        family, colon, p = (part.strip() for part in str(text).lower().partition(":"))
        if family not in FAMILIES or (colon and family != "sparse"):
            raise InputError(
                f"law {text!r} is unknown. Choose gaussian, binary, uniform, laplace or sparse:p."
            )
        if family != "sparse":
            return cls(family)
        try:
            fraction = float(p)
        except ValueError:
            raise InputError(
                f"law {text!r} needs the fraction p of nonzero loadings. Write it like sparse:0.1."
            ) from None
        return cls(family, number("the sparse law's p", fraction, SMALLEST_P, 1))

    def __str__(self) -> str:
        return f"sparse:{self.p!r}" if self.family == "sparse" else self.family

    @property
    def discrete(self) -> bool:
        """Whether a loading takes finitely many values: 0 and ±1/√p."""
        return self.family in ("binary", "sparse")

    @property
    def kurtosis(self) -> float:
        """E[u⁴]."""
        return {"gaussian": 3.0, "uniform": 1.8, "laplace": 6.0}.get(self.family, 1 / self.p)
