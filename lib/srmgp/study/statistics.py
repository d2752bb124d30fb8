"""Comparing two sets of runs, and summarising censored waiting times."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

LEVEL = 0.05


def a12(a: ArrayLike, b: ArrayLike) -> tuple[float, float, float]:
    """Vargha and Delaney's chance that `a` has the lower error, with DeLong's 95% interval."""
    first, second = np.asarray(a)[:, None], np.asarray(b)[None, :]
    wins = (first < second) + 0.5 * (first == second)
    if min(wins.shape) < 2:
        return float(wins.mean()), 0.0, 1.0
    margin = 1.96 * np.sqrt(sum(stats.sem(wins.mean(axis)) ** 2 for axis in (0, 1)))
    return float(wins.mean()), max(0.0, wins.mean() - margin), min(1.0, wins.mean() + margin)


def compare(
    runs: pd.DataFrame, pairs: Iterable[tuple[str, str]], splits: Iterable[str] = ("train", "test")
) -> pd.DataFrame:
    """Rank-sum tests of each pair of methods on each problem, corrected together by Holm's method.

    As in Table IV, "-" means that a has the lower error, "+" the higher, and "=" neither.
    """
    rows, pairs, splits = [], list(pairs), list(splits)
    for problem, group in runs.groupby("problem", sort=False):
        methods = dict(iter(group.groupby("method")))
        for a, b in (pair for pair in pairs if set(pair) <= methods.keys()):
            for split in splits:
                # Rounding lets two forms of one formula tie, as they should.
                first, second = (methods[m][split].map(lambda e: float(f"{e:.9g}")) for m in (a, b))
                p = np.nan_to_num(stats.mannwhitneyu(first, second).pvalue, nan=1.0)
                rows.append((problem, a, b, split, p, *a12(first, second)))
    table = pd.DataFrame(rows, columns=["problem", "a", "b", "split", "p", "A12", "low", "high"])
    table["p_holm"] = multipletests(table["p"], method="holm")[1] if rows else []
    for sign, p in (("sign", "p"), ("sign_holm", "p_holm")):
        table[sign] = np.where(table[p] >= LEVEL, "=", np.where(table["A12"] > 0.5, "-", "+"))
    return table


def medians(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """A problem in each row and a method in each column; beside errors, the mean predictor's."""
    table = runs.pivot_table(column, "problem", "method", "median", sort=False)
    if column in ("train", "test"):
        table["mean predictor"] = runs.groupby("problem")[f"mean_{column}"].median()
    return table.rename_axis(columns=None)


def share(successes: pd.Series) -> pd.Series:
    """A proportion and its exact (Clopper-Pearson) 95% interval."""
    low, high = proportion_confint(successes.sum(), len(successes), method="beta")
    return pd.Series({"rate": successes.mean(), "rate_low": low, "rate_high": high})


def waiting_time(runs: pd.DataFrame) -> pd.Series:
    """The mean wait, as all evaluations over successes, which is right for censored geometric runs.

    Its 95% interval is the usual chi-squared one for a constant hazard, and assumes as much.
    """
    total, successes = runs["evaluations"].sum(), runs["found"].sum()
    low = 2 * total / stats.chi2.ppf(0.975, 2 * successes + 2 * (not runs["found"].all()))
    mean, high = np.inf, np.inf
    if successes:
        mean, high = total / successes, 2 * total / stats.chi2.ppf(0.025, 2 * successes)
    return pd.concat([pd.Series({"mean": mean, "low": low, "high": high}), share(runs["found"])])


def median_band(values: pd.Series) -> tuple[float, float]:
    """A distribution-free 95% interval for the median, from order statistics."""
    ordered = np.sort(values)
    k = max(0, int(stats.binom.ppf(0.025, len(ordered), 0.5)) - 1)
    return ordered[k], ordered[-1 - k]
