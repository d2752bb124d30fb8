"""The cells under a header, and the columns of numbers that they make."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from srmgp import checks
from srmgp.files import header, messages, numerals, summaries
from srmgp.files.grid import clean
from srmgp.files.sheets import grids

# What pandas and readr call a column of row labels once they have read it back.
_SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)*|\.\.\.1")


class Options(NamedTuple):
    """How the user has settled what the file leaves open. docs/tables.md describes each."""

    sheet: str = ""
    decimal: str = ""
    encoding: str = ""
    keep_rows: bool = False
    drop_incomplete: bool = False


class TextColumnError(ValueError):
    """An input holds only words, and they repeat, as the labels of groups would."""

    column = ""


class Table:
    def __init__(self, path: str | Path, wanted: Sequence[str], options: Options) -> None:
        if options.decimal:
            checks.one_of("decimal mark", options.decimal, numerals.MARKS)
        checks.flag("keep_rows", options.keep_rows)
        checks.flag("drop_incomplete", options.drop_incomplete)
        self.path = Path(path).expanduser()
        self.options = options
        self.header = header.find(
            self.path, grids(self.path, options.encoding), wanted, options.sheet
        )
        self.grid = self.header.grid
        self._top = header.last_row(self.header)
        self._sample = [row for number, row in self.grid.rows.items() if number > self._top]
        self._mark = options.decimal or self._likely_mark()
        self.cells = _without_empty_rows(self.grid.below(self._top, self._mark))
        self.unnamed: list[str] = []
        self.names = self._name_columns()  # by position
        self._positions = {name: position for position, name in self.names.items()}
        self._uses = Counter(self.names.values())

    def find(self, name: str) -> str:
        """The column of this name, in any letter case unless that is ambiguous."""
        for spelling in (clean(name), header.without_sign(name)):
            if spelling in self._positions:
                return spelling
        folded = header.without_sign(name).casefold()
        matches = [each for each in self._positions if each.casefold() == folded]
        if len(matches) > 1:
            raise ValueError(f"{name!r} could be any of the columns {matches}: spell it as one")
        try:
            return matches[0] if matches else checks.one_of("column", name, self._positions)
        except ValueError as error:
            raise ValueError(f"{error}. {self.grid.hint}".rstrip(". ")) from None

    def row_labels(self) -> list[str]:
        """The first columns, if they only number or name the rows, as pandas and R write them."""
        found: list[str] = []
        for position, name in self.names.items():
            if not _SAVED_INDEX.fullmatch(name):
                if found or name not in self.unnamed or position >= len(self.header.names):
                    break
                labels = self._as_written(name)
                values = numerals.read(labels).values["."]
                if not labels.is_unique or (values % 1 > 0).any():
                    break
            found.append(name)
        return found

    def read(
        self,
        names: Sequence[str],
        text: Sequence[str] = (),
        ignored: Sequence[str] = (),
        optional: Sequence[str] = (),
        to_fit: bool = True,
        classes: Sequence[str] = (),
    ) -> pd.DataFrame:
        """These columns: as labels if in `text`, or else as numbers.

        The `ignored` ones have no say in that. The user may be told to ignore an `optional` one.
        One in `classes` may name two classes in words, which become 0 and 1.
        """
        self._check_shape(names, ignored, advise=bool(optional))
        if unnamed := [name for name in self.unnamed if name in optional]:
            way = messages.option("ignore", unnamed[0])
            raise ValueError(f"{unnamed[0]} has no name: give it one, or leave it out with {way}")
        numeric = [name for name in names if name not in text]
        coded = {name: self._two_classes(name) for name in classes}
        columns = {n: coded.get(n) or self._column(n, n in optional) for n in numeric}
        bystanders = set(self._positions) - {*names, *ignored}
        numbers = pd.DataFrame(self._values(columns, bystanders), index=self.cells.index)
        self._mention_months([name for name in numeric if name in optional])
        if not self.options.keep_rows:
            self._check_summaries(numbers, to_fit)
        labels = {name: self._labels(name) for name in names if name in text}
        table = self._without_gaps(
            pd.concat([numbers, pd.DataFrame(labels)], axis=1) if labels else numbers, optional
        )
        for line in self.grid.notices(table, {self._positions[name]: name for name in names}):
            messages.notice(line)
        return table[list(names)]

    # The table's shape

    def _name_columns(self) -> dict[int, str]:
        given = dict(enumerate(self.header.names))
        names = {}
        for position in self.cells.columns:
            if given.get(position):
                names[position] = given[position]
            elif _filled(self.cells[position]).any():
                names[position] = f"column {position + 1}"
                self.unnamed.append(names[position])
        return names

    def _check_shape(self, names: Sequence[str], ignored: Sequence[str], advise: bool) -> None:
        if self.cells.empty:
            raise ValueError(f"{self.path} has no rows under its header")
        for name in names:
            if self._uses[name] > 1:
                raise ValueError(f"Row {self.header.number} names two columns {name!r}: rename one")
        if not self.grid.separator:  # in a workbook, no cell can slip into the next column
            return
        width = len(self.header.names)
        for position, name in reversed(self.names.items()):
            if position >= width and name not in ignored:
                advice = f", or leave out what is beyond it with {messages.option('ignore', name)}"
                raise ValueError(
                    f"Row {_filled(self.cells[position]).idxmax()} has {position + 1} cells, "
                    f"but the header has {width}. Mend the row or the header{advice * advise}"
                )
        if not self.options.keep_rows:
            self._check_quotes()

    def _check_quotes(self) -> None:
        """Two stray quotes make one cell of all the rows between them."""
        for column in self._text_columns():
            if "\n" not in "".join(map(str, np.asarray(column))):
                continue
            for number, cell in column.dropna().items():
                pieces = re.split(f"[\n{self.grid.separator}]", str(cell))
                numbers = sum(bool(numerals.readings(piece)) for piece in pieces)
                if "\n" in str(cell) and len(pieces) >= len(self.header.names) and numbers > 1:
                    raise ValueError(
                        f'Row {number} has a stray " that swallows the rows below it. Remove it, '
                        f"or if that cell is one note, use {messages.option('keep_rows')}"
                    )

    def _text_columns(self) -> list[pd.Series]:
        kinds = self.cells.dtypes.items()
        return [self.cells[position] for position, dtype in kinds if dtype.kind == "O"]

    # From cells to numbers

    def _likely_mark(self) -> str:
        """The mark that pandas tries. A wrong guess costs time, and changes no value."""
        cells = (cell for row in self._sample[: header.SAMPLE] for cell in row)
        return "," if self.grid.separator != "," and numerals.needs(",", cells) else "."

    def _as_written(self, name: str) -> pd.Series:
        column = self.cells[self._positions[name]]
        if column.dtype == "str" and not column.hasnans:
            return column
        return self.grid.as_written(self._top, self._positions[name]).loc[column.index]

    def _labels(self, name: str) -> pd.Series:
        cells = self._as_written(name)
        self._check_calculated(name, cells, "")
        return cells.map({cell: clean(cell) or None for cell in cells.unique()}).astype("str")

    def _two_classes(self, name: str) -> numerals.Column | None:
        labels = self._labels(name)
        classes = sorted(set(labels.dropna()) - set(numerals.GAPS))
        if len(classes) < 2 or any(map(numerals.readings, classes)):
            return None
        if len(classes) > 2:
            some = ", ".join(map(repr, classes[: messages.LISTED]))
            raise ValueError(f"Column {name!r} names {len(classes):,} classes, and not two: {some}")
        codes = labels.map({classes[0]: 0.0, classes[1]: 1.0}).to_numpy(float)
        return numerals.Column(dict.fromkeys(numerals.MARKS, codes), set())

    def _column(self, name: str, optional: bool) -> numerals.Column:
        if converted := self._converted(self._positions[name]):
            return converted
        cells = self._as_written(name)
        column = numerals.read(cells)
        unreadable = cells[column.unreadable].map(clean)
        wrong = unreadable[~unreadable.isin(numerals.GAPS)]
        if wrong.empty:
            return column
        advice = f", or leave the column out with {messages.option('ignore', name)}" * optional
        self._check_calculated(name, wrong, advice)
        more = f" ({len(wrong) - 1} more rows fail too)" if len(wrong) > 1 else ""
        all_text = len(unreadable) == len(cells) > 1
        remedy = (
            "No row holds one: write the column as numbers"
            if all_text
            else "Mend or remove the row"
        )
        message = (
            f"Column {name!r}, row {wrong.index[0]} holds {wrong.iloc[0]!r}, which is not a "
            f"number{more}. {remedy}{advice}"
        )
        if optional and all_text and not wrong.is_unique:
            error = TextColumnError(message)
            error.column = name
            raise error
        raise ValueError(message)

    def _converted(self, position: int) -> numerals.Column | None:
        """A column that pandas has converted, if no other decimal mark could have been meant."""
        column = self.cells[position]
        if column.dtype.kind not in "iuf":
            return None
        values = column.to_numpy(float)
        both = dict.fromkeys(numerals.MARKS, values)
        if column.dtype.kind != "f":
            return numerals.Column(both, set())
        is_sure = self.options.decimal or numerals.needs(self._mark, self._first_cells(position))
        return (
            numerals.Column(both, {self._mark}) if is_sure and not np.isinf(values).any() else None
        )

    def _first_cells(self, position: int) -> list[str]:
        return [row[position] for row in self._sample if position < len(row)]

    def _mention_months(self, names: Sequence[str]) -> None:
        """As numbers, months are out of order: 12.2023 is more than 01.2024."""
        for name in names:
            cells = self._first_cells(self._positions[name])
            first = next((clean(cell) for cell in cells if clean(cell) not in numerals.GAPS), "")
            if first and numerals.are_months(cells):
                messages.notice(
                    f"Column {name!r} may hold months, but {first} was read as a plain number. "
                    f"If so, number them in order, or use {messages.option('ignore', name)}."
                )

    def _check_calculated(self, name: str, cells: pd.Series, advice: str) -> None:
        rows = cells.index[cells == numerals.UNCALCULATED]
        if len(rows):
            raise ValueError(
                f"Column {name!r} has formulas with no values, in {messages.rows(rows)}: the "
                "program that wrote them did not calculate them. Open the workbook in a "
                f"spreadsheet, recalculate it and save it{advice}"
            )

    def _values(
        self, columns: dict[str, numerals.Column], bystanders: set[str]
    ) -> dict[str, np.ndarray]:
        """Each column under its decimal mark: the one given, its own, or that of the others."""
        given = {self.options.decimal} - {""}
        of_the_others = cache(lambda: self._marks_in_use(columns, bystanders))
        values = {}
        for name, column in columns.items():
            if not column.depends_on_mark.any():
                values[name] = column.values["."]
                continue
            cells = self._as_written(name)
            marks = given or column.shown or of_the_others()
            mark = numerals.settle(name, column, cells, marks, self.grid.separator)
            values[name] = column.values[mark]
            first = int(column.depends_on_mark.argmax())
            is_grouped = mark not in cells.iloc[first]
            is_guess = not marks and self.grid.separator not in (",", " ")
            if is_guess or (is_grouped and not (given or column.shown)):
                other = messages.option("decimal", "," if mark == "." else ".")
                messages.notice(
                    f"In column {name!r}, {clean(cells.iloc[first])} was read as "
                    f"{values[name][first]:g}. If that is wrong, use {other}."
                )
        return values

    def _marks_in_use(self, columns: dict[str, numerals.Column], bystanders: set[str]) -> set[str]:
        """The marks that the columns being read show, or else those that the others do."""
        marks: set[str] = set()
        for name, column in columns.items():
            if column.shown - marks and not numerals.are_months(self._as_written(name)):
                marks |= column.shown
        beside = (numerals.marks_beside(self._as_written(name)) for name in bystanders)
        return marks or marks.union(*beside)

    # Rows that are no data

    def _check_summaries(self, numbers: pd.DataFrame, to_fit: bool) -> None:
        found = summaries.unlabelled(numbers) if to_fit else {}
        if numbers.shape[1]:
            found |= summaries.labelled(numbers, self._text_columns())
        if self.options.drop_incomplete:  # a summary with a gap goes anyway
            found = {row: why for row, why in found.items() if numbers.loc[row].notna().all()}
        if found:
            first, *others = sorted(found)
            more = f" (and so does {messages.rows(others)})" if len(others) == 1 else ""
            more = f" (and so do {messages.rows(others)})" if len(others) > 1 else more
            raise ValueError(
                f"Row {first} {found[first]}, so it looks like a summary{more}. Remove it, "
                f"or if it is data, use {messages.option('keep_rows')}"
            )

    def _without_gaps(self, table: pd.DataFrame, optional: Sequence[str]) -> pd.DataFrame:
        gaps = table.isna()
        incomplete = gaps.any(axis=1)
        if not incomplete.any():
            return table
        rows = messages.rows(table.index[incomplete])
        if self.options.drop_incomplete and not incomplete.all():
            left = (~incomplete).sum()
            messages.notice(
                f"Dropped as incomplete: {rows}. That leaves {left:,} of {len(table):,}."
            )
            return table[~incomplete]
        name = gaps.sum().idxmax()
        number = gaps[name].idxmax()
        cell = clean(self._as_written(name)[number])
        what = f"holds {cell!r}, which is not a number" if cell else "is empty"
        ways = ["Fill the gaps"]
        if not incomplete.all():
            ways.append(f"drop such rows with {messages.option('drop_incomplete')}")
        if name in optional:
            ways.append(f"leave the column out with {messages.option('ignore', name)}")
        raise ValueError(
            f"Column {name!r}, row {number} {what}. Incomplete: {rows} of {len(table):,}. "
            + ", or ".join(ways)
        )


def _filled(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "O":
        return column.notna()
    return column.notna() & (column.astype(str).str.strip() != "")


def _without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    empty = cells.index
    for position in sorted(cells.columns, key=lambda position: cells[position].dtype.kind == "O"):
        empty = empty[~_filled(cells[position].loc[empty]).to_numpy(bool)]
        if empty.empty:
            return cells
    return cells.drop(empty)
