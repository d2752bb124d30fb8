"""A fitted regressor as JSON. docs/formats.md describes the file."""

import json
import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from srmgp.bundles.detection import Bundle
from srmgp.gp.expression import Expression, tree_of
from srmgp.gp.trees import columns

FORMAT, VERSION = "srmgp-model", 1


class Row(NamedTuple):
    """A row of the front."""

    capacity: float
    error: float
    bound: float
    formula: Expression


def save(model: Any, path: Path) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": model.get_params(),
        "names": model._names,
        "selected": model.selected_,
        "front": [
            {name: None if value == math.inf else value for name, value in row._asdict().items()}
            for row in model._rows
        ],
        "checked_range": model._box,
        "bundles": [bundle._asdict() for bundle in model.bundles_],
    }
    partial = path.with_name(f".{path.name}.{os.getpid()}")  # a failed save spares the old file
    partial.write_text(json.dumps(document, indent=1, default=_plain, allow_nan=False) + "\n")
    partial.replace(path)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return str(value) if isinstance(value, Expression) else None  # a RandomState is not kept


def restore(model: Any, path: Path) -> None:
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != FORMAT or document["version"] != VERSION:
            raise ValueError(f"it is {document['format']} version {document['version']}")
        names, model._box = document["names"], np.array(document["checked_range"], float)
        model.n_features_in_ = len(model._box)
        if model._box.shape[1:] != (2,) or (names is not None and len(names) != len(model._box)):
            raise ValueError("its names and ranges do not match")
        if names is not None:
            model.feature_names_in_ = np.array(names, object)
        model._rows = [_row(row, names, len(model._box)) for row in document["front"]]
        model.bundles_ = [
            Bundle(**b | {"features": tuple(b["features"])}) for b in document["bundles"]
        ]
        parameters = document["parameters"].items()
        model.set_params(**{k: tuple(v) if isinstance(v, list) else v for k, v in parameters})
        model.select(document["selected"])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is not a saved model of version {VERSION}: {cause}") from None


def _row(saved: dict[str, Any], names: list[str] | None, n_features: int) -> Row:
    formula = Expression.parse(saved["formula"], names)
    if (columns(tree_of(formula)) >= n_features).any():
        raise ValueError("a formula reads a column that the model does not have")
    numbers = (saved[name] for name in ("capacity", "error", "bound"))
    capacity, error, bound = (math.inf if value is None else float(value) for value in numbers)
    return Row(capacity, error, bound, formula)
