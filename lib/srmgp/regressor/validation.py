"""scikit-learn's input checks, with messages that name the column and the row."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, column_or_1d, validate_data

MIN_ROWS = 3
LARGEST = 1e100  # squares and products of anything larger, or of its inverse, leave the floats


def for_fitting(model: Any, X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, ...]:
    if y is None:
        raise ValueError("SRMRegressor requires y to be passed, but the target y is None")
    inputs = _inputs(model, X, reset=True, ensure_min_samples=MIN_ROWS)
    if isinstance(y, pd.Series | pd.DataFrame):
        _refuse_text(pd.DataFrame(y))
    target = check_array(y, ensure_2d=False, dtype=np.float64, ensure_all_finite=False)
    target = column_or_1d(target, warn=True)
    if len(target) != len(inputs):
        raise ValueError(f"X has {len(inputs)} rows but y has {len(target)}")
    _refuse_gaps(target[:, None], ["y"])
    if 0 < np.abs(target).max() < 1 / LARGEST:
        raise ValueError(f"All of y is below {1 / LARGEST:g} in size: change its units")
    weights = np.ones(len(target)) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != target.shape:
        raise ValueError(f"sample_weight has the shape {weights.shape}, not {target.shape}")
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise ValueError("Each sample weight must be finite and 0 or more, and not all zero")
    return inputs, target, weights


def for_predicting(model: Any, X: Any) -> np.ndarray:
    return _inputs(model, X, reset=False)


def _inputs(model: Any, X: Any, **options: Any) -> np.ndarray:
    if isinstance(X, pd.DataFrame):
        if X.columns.has_duplicates:
            raise ValueError(f"Two columns are named {X.columns[X.columns.duplicated()][0]!r}")
        _refuse_text(X)
    inputs = validate_data(model, X, dtype=np.float64, ensure_all_finite=False, **options)
    _refuse_gaps(inputs, getattr(model, "feature_names_in_", None))
    return np.asarray(inputs)


def _refuse_text(table: pd.DataFrame) -> None:
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        bad = pd.to_numeric(column.astype(str), errors="coerce").isna() & column.notna()
        if bad.any():
            row = int(np.argmax(bad))
            raise ValueError(
                f"Column {name!r} is not numeric: row {row} (from 0) is {column.iloc[row]!r}"
            )


def _refuse_gaps(values: np.ndarray, names: Any) -> None:
    bad = ~(np.abs(values) <= LARGEST)
    if bad.any():
        row, j = np.argwhere(bad)[0]
        name, value = f"x{j + 1}" if names is None else names[j], values[row, j]
        problem = "NaN" if np.isnan(value) else f"{value:g}, beyond the limit of {LARGEST:g},"
        raise ValueError(f"Column {name!r} is {problem} in row {row} (from 0)")
