"""The user's choices for pictures: matplotlib's rcParams, a style, and a size.

The project has defaults of its own, but each yields to an rcParam that the user has changed.
Nothing here changes the rcParams for longer than a `with` block.
"""

import os
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.figure import Figure

from phasediag.errors import InputError
from phasediag.plotting.latex import latex_errors, require_latex
from phasediag.runtime.files import PathLike, Size, Style

SIDES = (1.5, 40.0)
"""The least and the greatest side of a picture, in inches. The greatest is a poster's."""

NARROW = 4.2
"""A picture of fewer inches is for one column of a journal, and gets smaller text."""

_COLUMN_TEXT = 8.5  # Points, so that "small" text has 7.
_INCHES = {"": 1.0, "in": 1.0, "cm": 1 / 2.54, "mm": 1 / 25.4, "pt": 1 / 72.27}
_SIDE = r"\s*([-+.\d]+)\s*(in|cm|mm|pt|)\s*"
_PROGRAMS = ("text.latex.preamble", "pgf.preamble")  # LaTeX would run them.
_asked: ContextVar[tuple[float, ...]] = ContextVar("size", default=())
_in_style: ContextVar[Collection[str]] = ContextVar("keys of the style", default=())


def setting(key: str, ours: Any) -> Any:
    """The rcParam `key` if the user has changed it, and otherwise the project's own default."""
    theirs = matplotlib.rcParams[key]  # type: ignore[index]
    return ours if theirs == matplotlib.rcParamsDefault[key] else theirs  # type: ignore[index]


def is_stated(key: str) -> bool:
    """Whether the user has set an rcParam. A style or a matplotlibrc may state the default."""
    if key in _in_style.get() or setting(key, None) is not None:
        return True
    return key in _keys_in(matplotlib.matplotlib_fname())


@cache
def _keys_in(path: str) -> Collection[str]:
    """The settings in a matplotlibrc. matplotlib has already remarked on any bad line."""
    text = Path(path).read_text(encoding="utf-8", errors="replace")
    return re.findall(r"^\s*([\w.]+)\s*:", text, re.MULTILINE)


def asked_size() -> tuple[float, ...]:
    """What the user has said of a new figure's size, in inches: nothing, its width, or both."""
    return _asked.get() or tuple(setting("figure.figsize", ()))


@contextmanager
def styled(size: Size | None = None, style: Style | None = None) -> Iterator[None]:
    """Give this size and style to the figures that are made within. Both are checked at once.

    `size` is a width or (width, height) in inches, or text like "3.375", "3.375x3" or "86mm".
    `style` is the name of one of matplotlib's styles, a file of rcParams, or a dictionary of them.
    """
    token = _asked.set(_asked.get() if size is None else _inches(size))
    outer = _in_style.get()
    try:
        with matplotlib.rc_context():
            if style is not None:
                _in_style.set([*outer, *_use(style)])
            if size is not None and asked_size()[0] < NARROW:
                matplotlib.rcParams["font.size"] = setting("font.size", _COLUMN_TEXT)
            yield
    finally:
        _asked.reset(token)
        _in_style.set(outer)


def check_text(suffixes: Collection[str] = ()) -> None:
    """Set a word, so that a missing LaTeX, or one of its packages, shows before any long work."""
    require_latex(suffixes)
    trial = Figure(figsize=(1, 1))
    trial.text(0, 0, "$T$ 1")
    with latex_errors():
        trial.draw_without_rendering()


def _inches(size: Size) -> tuple[float, ...]:
    text = "x".join(map(str, size)) if isinstance(size, list | tuple) else str(size)
    try:
        match = re.fullmatch(f"{_SIDE}(?:[x×*]{_SIDE})?", text.lower().replace(",", "x"))
        if match is None:
            raise ValueError(text)
        width, unit, height, last = match.groups()
        pairs = [(width, unit or last or ""), (height, last or unit)][: 1 + bool(height)]
        sides = tuple(float(side) * _INCHES[unit] for side, unit in pairs)
    except ValueError:
        raise InputError(
            f"the size {size!r} is not understood. Give a width in inches, like 3.375; a width "
            "and a height, like 3.375x3; or add a unit (in, cm, mm, pt), like 86mm."
        ) from None
    if not all(SIDES[0] <= side <= SIDES[1] for side in sides):
        raise InputError(
            f"the size {size!r} is {' by '.join(f'{side:.4g}' for side in sides)} inches. Keep "
            f"each side from {SIDES[0]:g} to {SIDES[1]:g} inches. Write a decimal point, as in "
            "3.375, or add a unit, as in 86mm."
        )
    return sides


def _use(style: Style) -> Collection[str]:
    """Apply a style, and try it. Returns the keys that it sets, if the user wrote it."""
    try:
        found = style if isinstance(style, Mapping) else _found(style)
        matplotlib.style.use(found)  # type: ignore[arg-type]
        check_text()
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"the style {str(style)!r:.80} cannot be used ({cause}). Give matplotlib's settings, "
            "one to a line, like 'font.size: 8'."
        ) from None
    return () if isinstance(found, str) else list(found)


def _found(style: PathLike) -> str | Mapping[Any, Any]:
    """A known name, or a file's settings. matplotlib would also import a package or fetch a URL."""
    path, names = Path(os.path.expanduser(style)), ["default", *matplotlib.style.available]
    if not path.is_file():
        if str(style).lower() in map(str.lower, names):
            return next(name for name in names if name.lower() == str(style).lower())
        families = dict.fromkeys(n for n in names if not n.startswith(("_", "seaborn-v0_8-")))
        raise InputError(
            f"the style {str(style)!r} is neither a file nor a known name. Give a file of "
            f"matplotlib's settings, or one of {', '.join(families)}."
        )
    found = matplotlib.rc_params_from_file(path, fail_on_error=True, use_default_template=False)
    if not found:
        raise ValueError("it holds no setting")
    for key in set(_PROGRAMS) & set(found):
        warnings.warn(
            f"{key} in {str(style)!r} is ignored, since LaTeX would run it as code. "
            "Put it in your matplotlibrc.",
            stacklevel=2,
        )
    return {key: found[key] for key in found if key not in _PROGRAMS}
