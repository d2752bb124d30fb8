"""What the noise is like, and which rows are outliers, judged from a few reference fits.

The cheapest hypothesis wins, unless a misfit of the formula would explain the same residuals.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from srmgp.regressor.curves import noise as noises
from srmgp.regressor.curves.forms import Fitted
from srmgp.regressor.curves.hypotheses import (
    CLEAR,
    MIN_HEAVY_ROWS,
    ROWS_PER_OUTLIER,
    Hypothesis,
    heavy_tailed,
    in_the_tails,
    trimmed,
)
from srmgp.regressor.curves.misfit import MisfitCheck
from srmgp.regressor.curves.noise import Noise

PROMISING = 0.25  # nats a row, from which a claim is worth a search even if it is not yet believed
ONE_SIDED = 2.3  # standard deviations of a sign test: six far rows on one side, and none opposite
DECADES = 1.0  # a target spans many if its log10 has a standard deviation above this


class Diagnosis(NamedTuple):
    believed: Noise
    promising: Noise  # a search under it may find the formula that bears it out


def is_measured(y: np.ndarray) -> bool:
    """Whether y looks measured. In grades, flags and mostly zeros, a rare value is no error."""
    counts = np.unique(y, return_counts=True)[1]
    few_values = len(counts) <= min(10, len(y) / 2)
    return len(y) >= ROWS_PER_OUTLIER and not few_values and int(counts.max()) <= len(y) / 2


def spans_decades(y: np.ndarray) -> bool:
    """Whether y has one sign, and values of very different sizes."""
    return bool(noises.can_describe("relative", y).all() and np.log10(np.abs(y)).std() > DECADES)


def diagnose(
    references: Sequence[Fitted],
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    kinds: Sequence[str],
) -> Diagnosis | None:
    """The noise, of these `kinds`, that the residuals point to. The first kind needs no evidence.

    It is None if no reference can tell.
    """
    weights = weights / stats.gmean(weights)
    found: list[Hypothesis] = []
    with np.errstate(all="ignore"):
        # Even where relative noise is not on offer, it can show that high values are no outliers.
        for kind in ["even", "relative"] if list(kinds) == ["even"] else kinds:
            if kind != "heavy" and noises.can_describe(kind, y).all():
                found += [h for each in references for h in trimmed(each, X, y, weights, kind)]
        if kinds[0] == "heavy":
            found += [h for each in references for h in heavy_tailed(each, X, y, weights)]
        found = [h for h in found if h.cost < math.inf]
        claimless = [h for h in found if h.noise.kind == kinds[0] and h.noise.factors.all()]
        if not claimless:
            return None
        plain = min(claimless, key=_cost)
        if "heavy" in kinds[1:] and _has_tails(plain.residuals):
            heavy = [h for each in references for h in heavy_tailed(each, X, y, weights)]
            found += [h for h in heavy if _is_symmetric(h.residuals)]

        check = MisfitCheck(X, y, plain)
        cheaper = sorted((h for h in found if h.cost < plain.cost), key=_cost)
        # Only the cheapest can vouch for a kind. The others may owe their gain to its outliers.
        vouched = [h.noise.kind for h in cheaper[:1] if check.leaves_only_noise(h)]
        offered = [h for h in cheaper if h.noise.kind in kinds]
        allowed = [h for h in offered if h.noise.kind in (kinds[0], *vouched)]
        # High values that relative noise explains are no outliers, even if it is not believed.
        if cheaper and cheaper[0].noise.kind == "relative" and (vouched or spans_decades(y)):
            allowed = [h for h in allowed if not _is_explained(h, cheaper[0])]
        believed = next(filter(check.is_credible, allowed), plain)
        large = (h for h in offered if plain.cost - h.cost > PROMISING * len(y))
        promising = next(filter(check.has_lone_outliers, large), believed)
    return Diagnosis(believed.noise, min(believed, promising, key=_cost).noise)


def _cost(hypothesis: Hypothesis) -> float:
    return hypothesis.cost


def _is_explained(claim: Hypothesis, best: Hypothesis) -> bool:
    """Whether a clearly cheaper hypothesis keeps a row that the claim calls an outlier."""
    return best.cost < claim.cost - CLEAR and bool(best.noise.factors[claim.noise.outliers].any())


def _has_tails(residuals: np.ndarray) -> bool:
    """Whether heavy tails are worth trying. Normal noise has a kurtosis of 3."""
    shares = residuals / np.abs(residuals).max()
    return len(shares) >= MIN_HEAVY_ROWS and np.mean(shares**4) > 4 * np.mean(shares**2) ** 2


def _is_symmetric(residuals: np.ndarray) -> bool:
    """Whether a robust fit's residuals average to 0, and the far ones lie on both sides.

    If not, it would predict too low or high.
    """
    signs = np.sign(residuals[in_the_tails(residuals)])
    is_centred = abs(residuals.mean()) < 2 * residuals.std() / math.sqrt(len(residuals))
    return bool(is_centred and abs(signs.sum()) <= ONE_SIDED * math.sqrt(len(signs)))
