"""Text that matplotlib and LaTeX both set as it is meant, and what to say if LaTeX fails."""

import re
import shutil
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from matplotlib import rcParams

from phasediag.errors import InputError

_SMALL = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {
    unicodedata.lookup(f"greek {case} letter {name.lower().replace('lambda', 'lamda')}"): name
    for case, names in (("small", _SMALL), ("capital", _CAPITAL))
    for name in names.split()
}
"""The Greek letters that TeX has a name for, with those names."""

_SYMBOLS = GREEK | {"∞": "infty", "≈": "approx", "≤": "leq", "≥": "geq", "★": "star"}
_SPECIAL = '\\{}$&#^_%~<>|"`'  # LaTeX obeys these, or its usual fonts have other signs for them.
_LAST_LATIN = "\u024f"
_PROGRAMS = {".png": ["dvipng"], ".eps": ["dvips"]}


def literal(text: str) -> str:
    """A name, escaped to be drawn as it stands. Among Latin letters, Greek ones are italic."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    if rcParams["text.usetex"]:
        return re.sub("-(?=-)", "-{}", "".join(map(_escaped, text)))
    if "$" in text or "\\" in text or any(c > _LAST_LATIN for c in set(text) - {*_SYMBOLS, "–"}):
        return text.replace("$", r"\$")
    return "".join(f"$\\{_SYMBOLS[c]}$" if c in _SYMBOLS else c for c in text).replace("$$", "")


def _escaped(character: str) -> str:
    """One character for LaTeX. If LaTeX does not know it, it prints the code point instead."""
    if character in _SYMBOLS:
        return typeset(character)
    if character in _SPECIAL:
        code = rf"\symbol{{{ord(character)}}}"
    elif character.isascii():
        return character
    else:
        known = rf"\ifcsname\detokenize{{u8:{character}}}\endcsname"
        code = rf"{known}{{}}{character}\else{{}}U+{ord(character):04X}\fi"
    return "{" + r"\fontencoding{T1}\selectfont" * (character <= _LAST_LATIN) + code + "}"


def typeset(text: str) -> str:
    """A label that may hold mathematics, with the Greek letters that LaTeX would stop at named."""
    if not rcParams["text.usetex"]:
        return text
    return "".join(rf"\ensuremath{{\{_SYMBOLS[c]}}}" if c in _SYMBOLS else c for c in text)


def require_latex(suffixes: Collection[str] = ()) -> None:
    """Under text.usetex, refuse to go on without the programs that these kinds of file need."""
    if not rcParams["text.usetex"]:
        return
    for program in ["latex", *(name for suffix in suffixes for name in _PROGRAMS.get(suffix, ()))]:
        if not shutil.which(program):
            raise InputError(
                f"matplotlib's text.usetex is on, but the program {program} is not on the PATH. "
                "Install LaTeX with dvipng and Ghostscript, or set 'text.usetex: False' in your "
                "matplotlibrc or style."
            )


@contextmanager
def latex_errors() -> Iterator[None]:
    """Turn the pages of log with which matplotlib reports a failure of LaTeX into a sentence."""
    try:
        yield
    except RuntimeError as error:
        failed = re.match(
            r"(\w+) was not able to process the following string:\nb?(.*)", str(error)
        )
        if failed is None:
            raise
        cause = re.search(r"^! (.*?)\.?$", str(error), re.MULTILINE)
        # matplotlib measures "lp" before any text of ours.
        what = "any text" if failed[2] == "'lp'" else f"the text {failed[2]:.80}"
        raise InputError(
            f"{failed[1]} cannot set {what}{f' ({cause[1]})' if cause else ''}. "
            "Mend the text or text.latex.preamble, install the LaTeX package that is missing, or "
            "turn matplotlib's text.usetex off."
        ) from None
