"""An honest error for the regressor: the whole search is repeated inside each fold."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from srmgp import checks
from srmgp.regressor.estimator import ExtrapolationWarning
from srmgp.regressor.workspace import is_discrete


def folds_of(X: pd.DataFrame, y: pd.Series, folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and test rows. Copies of a row stay together, or they would vouch for each other."""
    distinct, groups = np.unique(np.column_stack([X, y]), axis=0, return_inverse=True)
    if is_discrete(distinct[:, :-1]):
        groups = np.arange(len(y))
    if groups.max() < 5:
        raise ValueError(
            f"Cross-validation needs 6 distinct rows, but there are {groups.max() + 1}"
        )
    checks.whole("folds", folds, 2, groups.max() + 1)
    return list(GroupKFold(folds, shuffle=True, random_state=0).split(X, y, groups))


def cross_validate(model: Any, X: pd.DataFrame, y: pd.Series, folds: int = 5) -> pd.DataFrame:
    """Each row's prediction by the formula, and by three baselines, fitted without that row."""
    splits = folds_of(X, y, folds)
    rivals = {
        "formula": clone(model),
        "linear model": make_pipeline(StandardScaler(), LinearRegression()),
        "ridge": make_pipeline(StandardScaler(), RidgeCV(np.geomspace(1e-4, 1e6, 41))),
        "mean": DummyRegressor(),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ExtrapolationWarning)
        predictions = {
            name: cross_val_predict(rival, X, y, cv=splits) for name, rival in rivals.items()
        }
    return pd.DataFrame(predictions, index=y.index)


def errors(predictions: pd.DataFrame, y: pd.Series) -> pd.Series:
    """The RMSE of each column of predictions."""
    return (predictions.sub(y, axis=0) ** 2).mean() ** 0.5
