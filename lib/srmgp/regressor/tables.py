"""A table of numbers from a user's file. Whatever is ambiguous or not a number is an error."""

import math
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from srmgp import checks
from srmgp.gp.expression import tree_of
from srmgp.gp.notation import name_of
from srmgp.gp.trees import columns
from srmgp.regressor.sheets import Grid, grids

# A number for each decimal mark. Thousands may be grouped by the other mark, a space or a quote.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(\d+|[1-9]\d{{0,2}}([{other} '’]\d{{3}})+|(?=\{mark}\d))(\{mark}\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average)\b.{0,12}", re.I)


def read_training(
    path: str | Path, target: str, ignore: Sequence[str] = (), sheet: str = "", decimal: str = ""
) -> tuple[pd.DataFrame, pd.Series]:
    """The inputs and the target. Every column that is not ignored must be numeric and complete."""
    table = _Table(Path(path), [target], sheet)
    name, left_out = table.find(target), {table.find(name) for name in ignore}
    inputs = [other for other in table.names if other != name and other not in left_out]
    if not inputs:
        raise ValueError(f"{path} has no column but {name!r} to predict from")
    if unnamed := [other for other in inputs if other in table.unnamed]:
        raise ValueError(f'{unnamed[0]} has no name: give it one, or use --ignore "{unnamed[0]}"')
    numbers = table.numbers([*inputs, name], decimal)
    return numbers[inputs], numbers[name]


def read_inputs(path: str | Path, model: Any, sheet: str = "", decimal: str = "") -> Any:
    """A fitted model's inputs, found by name. Columns that its formula does not read may be absent."""
    names = [name_of(j, model.formula_.names) for j in range(model.n_features_in_)]
    read = [names[j] for j in columns(tree_of(model.formula_))]
    table = _Table(Path(path), names, sheet)
    X = table.numbers([table.find(name) for name in read], decimal).set_axis(read, axis=1)
    X = X.reindex(columns=names, fill_value=0.0)
    return X if model.formula_.names else X.to_numpy()


def _clean(cell: Any) -> str:
    return " ".join(unicodedata.normalize("NFC", str(cell)).replace("\u200b", "").split())


def _readings(cell: Any) -> dict[str, float]:
    """A cell's value under each decimal mark that can read it."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return dict.fromkeys(_NUMBER, float(cell))
    text = _clean(cell).replace("\u2212", "-")
    return {
        mark: float(re.sub(rf"[^\deE+\-\{mark}]", "", text).replace(",", "."))
        for mark, pattern in _NUMBER.items()
        if pattern.fullmatch(text)
    }


def _header(grid: Grid, wanted: Sequence[str]) -> tuple[int, float, int]:
    """The row most like a header: (wanted names in it, how numeric the rows below are, -its number)."""
    folded, top = {_clean(name).casefold() for name in wanted}, list(grid.rows.items())[:200]
    numeric = [sum(bool(_readings(cell)) for cell in row) / len(row) for _, row in top]

    def merit(i: int) -> tuple[int, float, int]:
        number, row = top[i]
        below = [share * (len(r) == len(row)) for (_, r), share in zip(top, numeric, strict=True)]
        names = len(folded & {_clean(cell).casefold() for cell in row})
        fits = sum(below[i + 1 :]) * (numeric[i] < 1) * sum(cell != "" for cell in row) / len(row)
        return names, round(fits, 6), -number

    return max(map(merit, range(min(len(top), 50))), default=(0, 0.0, 0))


class _Table:
    def __init__(self, path: Path, wanted: Sequence[str], sheet: str) -> None:
        options = grids(path)
        if sheet:
            checks.one_of("sheet", sheet, [grid.sheet for grid in options if grid.sheet])
            options = [grid for grid in options if grid.sheet == sheet]
        headers = [_header(grid, wanted) for grid in options]
        if not any(grid.rows for grid in options):
            raise ValueError(f"{path} holds no table")
        best = max(range(len(options)), key=lambda i: (*headers[i][:2], bool(options[i].rows)))
        rivals = [
            g.sheet
            for g, h in zip(options, headers, strict=True)
            if h[0] == headers[best][0] and h[1]
        ]
        if options[best].sheet and headers[best][0] and len(rivals) > 1:
            raise ValueError(f"The sheets {rivals} could each be the table: choose with --sheet")
        self.path, self.separator, top = path, options[best].separator, -headers[best][2]
        self.rows = {n: row for n, row in options[best].rows.items() if n > top}
        self._name_columns(options[best].rows[top], top)
        self._check_rows({n: row for n, row in options[best].rows.items() if n < top})

    def _name_columns(self, header: list[Any], number: int) -> None:
        self.names: dict[str, int] = {}
        self.unnamed = set[str]()
        for j, name in enumerate(map(_clean, header)):
            if name in self.names:
                raise ValueError(f"Row {number} names two columns {name!r}")
            if not name and any(row[j : j + 1] not in ([], [""]) for row in self.rows.values()):
                self.unnamed.add(name := f"column {j + 1}")
            if name:
                self.names[name] = j
        self.width = len(header)

    def _check_rows(self, above: dict[int, list[Any]]) -> None:
        if not self.rows:
            raise ValueError(f"{self.path} has no rows under its header")
        for number, row in above.items():
            if len(row) == self.width > 1 and all(map(_readings, row)):
                raise ValueError(f"Row {number} holds data, but stands above the header")
        for number, row in self.rows.items():
            if len(row) > self.width:
                raise ValueError(
                    f"Row {number} has {len(row)} cells, but the header has {self.width}"
                )
        last = max(self.rows)
        if label := next((c for c in self.rows[last] if _SUMMARY.fullmatch(str(c))), None):
            raise ValueError(f"Row {last} looks like a summary ({label!r}), not data: remove it")

    def find(self, name: str) -> str:
        """The column of this name, in any letter case unless that is ambiguous."""
        name = _clean(name)
        matches = [other for other in self.names if other.casefold() == name.casefold()]
        if name not in matches and len(matches) > 1:
            raise ValueError(f"{name!r} could be any of the columns {matches}")
        return matches[0] if len(matches) == 1 else checks.one_of("column", name, self.names)

    def numbers(self, names: Sequence[str], decimal: str) -> pd.DataFrame:
        cells = {name: self._column(name) for name in names}
        marks = {
            name: {m for r in column.values() if len(r) == 1 for m in r}
            for name, column in cells.items()
        }
        shown = set().union(*marks.values())  # the marks that some cell can only be read with
        values = {}
        for name, column in cells.items():
            mark = {decimal} if decimal else marks[name] or shown
            values[name] = [self._value(name, n, readings, mark) for n, readings in column.items()]
        return pd.DataFrame(values, index=list(self.rows))

    def _cell(self, name: str, number: int) -> Any:
        row, j = self.rows[number], self.names[name]
        return row[j] if j < len(row) else ""

    def _column(self, name: str) -> dict[int, dict[str, float]]:
        column = {number: _readings(self._cell(name, number)) for number in self.rows}
        if bad := [number for number, readings in column.items() if not readings]:
            cell = self._cell(name, bad[0])
            what = "is empty" if cell == "" else f"holds {str(cell)!r}, which is not a number"
            more = f" ({len(bad) - 1} more rows fail too)" if len(bad) > 1 else ""
            raise ValueError(
                f"Column {name!r}, row {bad[0]} {what}{more}. "
                "Mend or remove the row, or leave the column out of the fit with --ignore"
            )
        return column

    def _value(self, name: str, number: int, readings: dict[str, float], marks: set[str]) -> float:
        cell = self._cell(name, number)
        if not marks and self.separator != ";" and "," not in str(cell):
            marks = {"."}
        values = {readings.get(mark, math.nan) for mark in marks or readings}
        if len(values) > 1 or not math.isfinite(value := values.pop()):
            raise ValueError(
                f"Column {name!r}, row {number}: {cell!r} cannot be read for sure. "
                "Use one decimal mark throughout, and name it with --decimal . or --decimal ,"
            )
        return value
