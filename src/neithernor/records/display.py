"""Records in a notebook and as data frames."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import islice
from typing import Any, Literal

from neithernor.errors import RunError
from neithernor.records.question import letter

FrameBackend = Literal["pandas", "polars", "pyarrow"]
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
ROWS_SHOWN = 20
CHARACTERS_SHOWN = 120
# Or Jupyter would set the text between two dollar signs as mathematics.
_NO_MATH = 'class="tex2jax_ignore mathjax_ignore"'


def letters(options: Sequence[int]) -> str:
    return ", ".join(map(letter, options)) or "none"


def for_terminal(text: str) -> str:
    """Escapes the control characters in a text, which a terminal would obey."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


def shortened(text: str) -> str:
    return text if len(text) <= CHARACTERS_SHOWN else text[: CHARACTERS_SHOWN - 1] + "…"


def spelled_change(before: float, after: float) -> tuple[str, str]:
    """Words a change of score, with `after` exact enough for a person to type it in."""
    exact = next((n for n in range(2, 17) if float(f"{after:.{n}f}") == after), 17)
    apart = next((n for n in range(exact, 17) if f"{before:.{n}f}" != f"{after:.{n}f}"), exact)
    return f"{before:.{apart}f}", f"{after:.{exact}f}"


def html_line(text: str) -> str:
    return f"<p {_NO_MATH}>{_html(text)}</p>"


def html_table(headers: Sequence[str], rows: Iterable[Sequence[object]], total: int) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        inner = (f'<{tag} style="text-align:left">{_html(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(inner)}</tr>"

    body = "".join(line("td", row) for row in islice(rows, ROWS_SHOWN))
    rest = html_line(f"… and {total - ROWS_SHOWN:,} more") if total > ROWS_SHOWN else ""
    head = line("th", headers)
    return f"<table {_NO_MATH}><thead>{head}</thead><tbody>{body}</tbody></table>{rest}"


def frame(
    columns: Sequence[str], rows: Sequence[Mapping[str, object]], backend: FrameBackend
) -> Any:
    import narwhals.stable.v2 as nw

    values = {name: [row.get(name) for row in rows] for name in columns}
    try:
        return nw.from_dict(values, backend=backend).to_native()
    except ImportError:
        raise RunError(f"{backend} is not installed: pip install {backend}") from None


def _html(cell: object) -> str:
    text = f"{cell:.2f}" if isinstance(cell, float) else "" if cell is None else str(cell)
    return escape(shortened(text))
