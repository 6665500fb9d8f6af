"""How every result shows itself: in sections of sentences and tables, as text or as HTML.

Users' words are escaped for HTML here, and nowhere else.
"""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

Cell = str | Sequence[str]
"""A text, or a list of values such as the overlaps of each mode."""

MOST_ENTRIES, MOST_ROWS = 12, 60
"""In a notebook, a longer list or table is shown by its two ends."""


class Table(NamedTuple):
    """Rows of cells, under a header if there is one.

    `align` has a "<" or a ">" for each column, and its last one holds for the rest.
    """

    rows: Sequence[Sequence[Cell]]
    header: Sequence[str] = ()
    align: str = ">"

    @classmethod
    def of(cls, columns: dict[str, Iterable[str]]) -> "Table":
        """The table of some columns, by their titles. The shortest one ends it."""
        return cls(list(zip(*columns.values(), strict=False)), list(columns))

    def lines(self) -> Iterator[str]:
        rows = [[c if isinstance(c, str) else "  ".join(c) for c in row] for row in self.rows]
        rows = [list(self.header), *rows] if self.header else rows
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        specs = [f"{self._side(i)}{width}" for i, width in enumerate(widths)]
        return ("  ".join(map(format, row, specs)).rstrip() for row in rows)

    def html(self) -> str:
        head = f"<thead>{self._html_row(self.header, 'th')}</thead>" if self.header else ""
        body = _ends([self._html_row(row, "td") for row in self.rows], MOST_ROWS, _GAP)
        return f"<table>{head}<tbody>{''.join(body)}</tbody></table>"

    def _side(self, column: int) -> str:
        return self.align[min(column, len(self.align) - 1)]

    def _html_row(self, row: Sequence[Cell], tag: str) -> str:
        texts = (c if isinstance(c, str) else ", ".join(_ends(c, MOST_ENTRIES, "…")) for c in row)
        cells = (
            f'<{tag} style="text-align: {_SIDES[self._side(i)]}">{_escaped(text)}</{tag}>'
            for i, text in enumerate(texts)
        )
        return f"<tr>{''.join(cells)}</tr>"


class Section(NamedTuple):
    """Paragraphs and tables. In text, they are indented under the title if there is one."""

    title: str
    blocks: Sequence[str | Table]


def as_text(*sections: Section, width: int | None = None) -> str:
    """The sections with an empty line between them. With a `width`, paragraphs are wrapped."""
    return "\n\n".join("\n".join(_lines(section, width)) for section in sections)


def as_html(*sections: Section) -> str:
    """The same, as `_repr_html_` returns it."""
    parts = []
    for title, blocks in sections:
        parts += [f"<p><strong>{_escaped(title)}</strong></p>"] * bool(title)
        parts += [b.html() if isinstance(b, Table) else f"<p>{_escaped(b)}</p>" for b in blocks]
    return f"<div>{''.join(parts)}</div>"


_SIDES = {"<": "left", ">": "right"}
_GAP = "<tr><td>…</td></tr>"


def _lines(section: Section, width: int | None) -> Iterator[str]:
    indent = "  " * bool(section.title)
    for lead, block in [("", section.title), *((indent, block) for block in section.blocks)]:
        if isinstance(block, Table):
            yield from (lead + line for line in block.lines())
        elif width:
            hanging = lead + "  " * block.startswith("- ")
            yield from textwrap.wrap(
                block, width, initial_indent=lead, subsequent_indent=hanging, break_on_hyphens=False
            )
        elif block:
            yield lead + block


def _ends(items: Sequence[str], most: int, gap: str) -> Sequence[str]:
    return items if len(items) <= most else [*items[: most // 2], gap, *items[-(most // 2) :]]


def _escaped(text: str) -> str:
    """A notebook typesets what lies between two dollars, unless each is in an element apart."""
    return escape(text).replace("$", "<span>$</span>")
