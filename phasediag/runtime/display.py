"""How results show themselves in a notebook. Every word is escaped here, and nowhere else."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

MOST_ENTRIES = 12
"""A longer list, such as the overlaps of a deep machine, is shown by its two ends."""


def html_fields(title: str, fields: Mapping[str, Any], notes: Iterable[str] = ()) -> str:
    """What `_repr_html_` returns for named values: a row for each, with notes below."""
    return html_table(title, (), list(fields.items()), notes)


def html_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[Any]], notes: Iterable[str] = ()
) -> str:
    """What `_repr_html_` returns for a table. A cell is text, a number, or lists of them."""
    head = f"<thead>{_row(header, 'th')}</thead>" if header else ""
    body = "".join(_row(row, "td") for row in rows)
    below = "".join(f"<p>{_escaped(note)}</p>" for note in notes if note)
    return (
        f"<div><p><strong>{_escaped(title)}</strong></p>"
        f"<table>{head}<tbody>{body}</tbody></table>{below}</div>"
    )


def _row(cells: Sequence[Any], tag: str) -> str:
    start = f'<{tag} style="text-align: left">'
    return "<tr>" + "".join(f"{start}{_escaped(_text(c))}</{tag}>" for c in cells) + "</tr>"


def _escaped(text: str) -> str:
    """A notebook typesets what lies between two dollars, unless each is in an element apart."""
    return escape(text).replace("$", "<span>$</span>").replace("\n", "<br>")


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        return _text(value.tolist())
    if isinstance(value, list | tuple):
        half = MOST_ENTRIES // 2
        shown = value if len(value) <= MOST_ENTRIES else [*value[:half], "…", *value[-half:]]
        nested = any(isinstance(entry, list | tuple) for entry in shown)
        return ("\n" if nested else ", ").join(map(_text, shown))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:z.6g}" if isinstance(value, float) else str(value)
