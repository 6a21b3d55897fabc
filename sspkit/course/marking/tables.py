"""CSV files that pass through spreadsheets."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from sspkit.readers.text_files import split, text_of

Row = dict[str, str]


def read_table(path: Path, is_header: Callable[[set[str]], bool]) -> list[Row] | None:
    """The rows below the header, or None if no row is a header under any separator."""
    with text_of(path) as text:
        for separator in ",;\t":
            lines = split(io.StringIO(text, newline=None), separator)
            rows = ([cell.strip() for cell in line.cells] for line in lines)
            if header := next((row for row in rows if is_header({*row})), None):
                padding = [""] * len(header)
                body = (row for row in rows if any(row) and row != header)
                return [dict(zip(header, row + padding, strict=False)) for row in body]
    return None


def csv_bytes(header: Sequence[str], rows: Sequence[Row]) -> bytes:
    table = io.StringIO()
    lines = [header, *([row.get(heading, "") for heading in header] for row in rows)]
    csv.writer(table).writerows(map(as_text, line) for line in lines)
    # Excel needs a byte-order mark to read accents. Other programs are happier without one.
    return table.getvalue().encode("utf-8" if table.getvalue().isascii() else "utf-8-sig")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a formula, even one that splits cells at semicolons."""
    if cell == "-" or read_number(cell) is not None:
        return cell
    cell = re.sub("[\0\ud800-\udfff]", "?", cell.strip())  # No text file can hold these.
    return re.sub(r"(^|[;\t\r\n])(?=\s*[=+\-@])", r"\1'", cell)


def read_number(cell: str) -> float | None:
    """A number with a decimal point or comma, or None for anything else."""
    cell = cell.strip().replace("−", "-").replace(",", ".")
    return float(cell) if re.fullmatch(r"[-+]?(\d{1,9}\.?\d*|\.\d+)", cell) else None


def read_mark(cell: str) -> float | None:
    """A number that must be one, or None for an empty cell."""
    if cell.strip() and read_number(cell) is None:
        raise ValueError(f"{cell!r} is not a number")
    return read_number(cell)


def number_cell(number: float | None) -> str:
    return "" if number is None else f"{round(number, 2) + 0:g}"
