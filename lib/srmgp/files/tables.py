"""A table of numbers from a user's file. Whatever is ambiguous or not a number is an error.

Rows are indexed by their number in the file. docs/tables.md describes the options.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from srmgp.files import messages
from srmgp.files.table import Options, Table


def read_training(
    path: str | Path,
    target: str,
    ignore: Sequence[str] = (),
    sheet: str = "",
    decimal: str = "",
    *,
    encoding: str = "",
    keep_rows: bool = False,
    drop_incomplete: bool = False,
    text: Sequence[str] = (),
    classes: bool = False,
) -> tuple[pd.DataFrame, pd.Series]:
    """The inputs and the target. Every column must hold numbers, unless it is ignored or `text`.

    With `classes`, the target may also name two classes in words, which become 0 and 1.
    """
    table = Table(path, [target], Options(sheet, decimal, encoding, keep_rows, drop_incomplete))
    name = table.find(target)
    labels = [table.find(each) for each in _listed(text)]
    if name in labels:
        raise ValueError(f"The target, {name!r}, cannot also be a column of labels")
    ignored = {table.find(each) for each in _listed(ignore)} - {name, *labels}
    for each in table.row_labels():
        if each not in {name, *labels, *ignored}:
            messages.notice(
                f"{each!r} only labels the rows, so it is no input. To use it, give it a name."
            )
            ignored.add(each)
    inputs = [each for each in table.names.values() if each != name and each not in ignored]
    if not inputs:
        raise ValueError(f"{path} has no column but {name!r} to predict from")
    optional = [each for each in inputs if each not in labels]
    columns = table.read([*inputs, name], labels, list(ignored), optional, classes=[name] * classes)
    return columns[inputs], columns[name]


def read_inputs(
    path: str | Path,
    model: Any,
    sheet: str = "",
    decimal: str = "",
    *,
    encoding: str = "",
    keep_rows: bool = False,
    drop_incomplete: bool = False,
    text: Sequence[str] = (),
) -> pd.DataFrame:
    """A fitted model's inputs, found by name. Those its formula does not read may be absent."""
    from srmgp.gp.expression import tree_of  # these bring numba, which reading does not need
    from srmgp.gp.notation import name_of
    from srmgp.gp.trees import columns

    names = [name_of(j, model.formula_.names) for j in range(model.n_features_in_)]
    read = [names[j] for j in columns(tree_of(model.formula_)) if j < len(names)]
    known = _joined(names, text)
    table = Table(path, known, Options(sheet, decimal, encoding, keep_rows, drop_incomplete))
    for name in read:
        try:
            found = table.find(name)
        except ValueError as error:
            raise ValueError(f"The model needs the columns {', '.join(read)}. {error}") from None
        if found in set(names) - {name}:  # T must not stand in for t
            raise ValueError(f"{path} has no column {name!r}")
    return _as_called(table, read, text, to_fit=False).reindex(columns=known, fill_value=0.0)


def read_columns(
    path: str | Path,
    names: Sequence[str],
    sheet: str = "",
    decimal: str = "",
    *,
    encoding: str = "",
    keep_rows: bool = False,
    drop_incomplete: bool = False,
    text: Sequence[str] = (),
) -> pd.DataFrame:
    """Just the columns in `names` and in `text`, called as they are spelt there."""
    options = Options(sheet, decimal, encoding, keep_rows, drop_incomplete)
    return _as_called(Table(path, _joined(names, text), options), names, text, to_fit=True)


def read_names(
    path: str | Path, wanted: Sequence[str], sheet: str = "", encoding: str = ""
) -> list[str]:
    """The columns' names, without row labels. The `wanted` ones tell which row is the header."""
    table = Table(path, _listed(wanted), Options(sheet=sheet, encoding=encoding))
    labels = table.row_labels()
    return [name for name in table.names.values() if name not in labels]


def _as_called(
    table: Table, names: Sequence[str], text: Sequence[str], to_fit: bool
) -> pd.DataFrame:
    called = _joined(names, text)
    found = [table.find(name) for name in called]
    labels = [table.find(name) for name in _listed(text)]
    return table.read(found, labels, to_fit=to_fit).set_axis(called, axis=1)


def _listed(names: Sequence[str]) -> list[str]:
    """One name is not a sequence of letters."""
    return [name for name in ([names] if isinstance(names, str) else names) if name != ""]


def _joined(names: Sequence[str], text: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*_listed(names), *_listed(text)]))
