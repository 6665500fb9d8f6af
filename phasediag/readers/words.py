"""The one table through which the name of a file, an array or a column counts.

A name is cut into whole words at punctuation, digits and capitals. The manual lists this table.
"""

import re
from functools import lru_cache
from itertools import product

SPELLINGS = {
    "weights": "w j weight weights coupling couplings kernel",
    "bias": "bias biases field fields intercept",
    "visible": "visible vis v",
    "hidden": "hidden hid h",
    "sigma": "sigma std",
    "var": "var variance",
    "precision": "precision",
    "log": "log",
    "offset": "offset",
    "scale": "scale",
    "temperature": "temperature",
    "thermal": "t temp beta",
    "type": "units unit type kind model",
    "epoch": "epoch",
    "step": "step update iter iteration checkpoint ckpt",
    "batch": "batch",
    "record": "optimizer optimiser optim grad momentum loss chains samples data rng",
    "label": "label labels class target id index",
    "imaginary": "imag imaginary",
    "states": "states colors colours",
    "minus": "minus",
}
"""Each meaning, with the words that have it."""

LETTERS = frozenset("abc")
"""Biases too. Of two, most authors give the earlier one to the visible layer."""
SPREADS = frozenset({"sigma", "var", "precision"})
LAYERS = ("visible", "hidden")

_MEANINGS = {word: {meaning} for meaning, words in SPELLINGS.items() for word in words.split()}
_MEANINGS |= {"logvar": {"log", "var"}, "arr": set()} | {
    joined: {layer, "bias"}
    for layer in LAYERS
    for word, bias in product(SPELLINGS[layer].split(), ("b", "bias", "biases"))
    for joined in (word + bias, bias + word)
}


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    """The meanings in a name. A word that the table lacks stands for itself.

    So "rbm_hbias2" gives "rbm", "hidden" and "bias".
    """
    found = map(str.lower, re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name))
    return frozenset(meaning for word in found for meaning in _MEANINGS.get(word, [word]))


def stem(file: str) -> str:
    """A file's name without its suffix. A number after that stays, as in rbm.npz.100."""
    return re.sub(r"\.[A-Za-z]\w*(?=(\.[0-9]+)?$)", "", file)


def natural(text: str) -> list[str | int]:
    """A sort key under which w2 comes before w10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split("([0-9]+)", text))]
