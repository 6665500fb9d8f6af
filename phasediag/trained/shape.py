"""The shape in which a visible layer is an image."""

import math
import re
from collections.abc import Sequence

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError

Shape = tuple[int, ...]
"""(rows, columns), with an axis of three colours before or after them if the image has colour."""


def parse_shape(given: str | Sequence[int]) -> Shape:
    """The shape that a text like "28x28" or "3,32,32" names, or a sequence of sides."""
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    words = re.split(r"\s*[x×*,\s]\s*", text.lower().strip(" ()[]"))
    if all(re.fullmatch("[1-9][0-9]{0,8}", word) for word in words):
        sides = tuple(map(int, words))
        if len(sides) == 3 and 1 in sides[::2]:
            return sides[1:] if sides[0] == 1 else sides[:2]
        if len(sides) == 2 or (len(sides) == 3 and 3 in sides[::2]):
            return sides
    raise InputError(
        f"the shape {given!r:.60} is not that of an image. Give its rows and columns, as in 28x28, "
        "or for colour 32x32x3 or 3x32x32."
    )


def visible_shape(given: Shape | None, units: int) -> Shape | None:
    """The given shape, if the layer has as many units; by default a square, if it makes one."""
    if given is None:
        side = math.isqrt(units)
        return (side, side) if 1 < units == side**2 else None
    if math.prod(given) != units:
        raise InputError(
            f"the shape {'x'.join(map(str, given))} has {math.prod(given):,} values, but the "
            f"visible layer has {units:,} units. Correct --shape, or check --rows."
        )
    return given


def as_image(values: Array, shape: Shape) -> Array:
    """A layer's values, stored row by row, as (row, column) or (row, column, colour)."""
    image = values.reshape(shape)
    return np.moveaxis(image, 0, -1) if len(shape) == 3 and shape[-1] != 3 else image
