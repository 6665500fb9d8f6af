"""A claim of the sources, with its verdict."""

from dataclasses import dataclass
from typing import Any, Literal

Theory = Literal[0, "full"]
"""The `rsb` of replica symmetry, or of the full solution."""

HOLDS = "holds"
CONDITIONAL = "holds under a condition"
FAILS = "does not hold"
SKIPPED = "skipped"


@dataclass(frozen=True)
class Claim:
    """What was claimed, the verdict, the condition or the reason in words, and the numbers.

    `from_earlier_run` marks one that the last run skipped, and kept as it had been judged before.
    `rsb` is "full" for a second judgement of a claim, in the full solution.
    """

    number: int
    claim: str
    verdict: str
    finding: str
    evidence: dict[str, Any]
    from_earlier_run: bool = False
    rsb: Theory = 0


def verdict(*cases: bool) -> str:
    """The verdict on a claim that is true in all, some or none of the cases tried."""
    return HOLDS if all(cases) else CONDITIONAL if any(cases) else FAILS


def split(cases: dict[str, bool]) -> str:
    """The cases in which a claim is true, and those in which it is not, as a sentence or two."""
    groups = {
        word: "; ".join(name for name, true in cases.items() if true == wanted)
        for word, wanted in (("True", True), ("False", False))
    }
    return " ".join(f"{word} {names}." for word, names in groups.items() if names)
