"""Accounts of a table, each of which is a formula, a kind of noise and some outliers.

The cost of one, in nats, is its negative log likelihood, plus a penalty for the formula's capacity
and for each claim about the noise.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import stats

from srmgp.regressor.curves import noise as noises
from srmgp.regressor.curves.forms import Fitted
from srmgp.regressor.curves.least_squares import ROUNDING, LeastSquares, leverages
from srmgp.regressor.curves.noise import TAIL, Noise
from srmgp.risk.bound import penalty

CLEAR = 5.0  # nats that each claim must gain: odds of 150 to 1
OUTLIER_VALUE = 3.0  # nats to say where an outlier lies, beyond saying which row it is
SUSPECT = 3.5  # robust standard deviations; a row within this is not tried as an outlier
MAX_OUTLIERS = 5  # more than this are left to the heavy-tailed model
ROWS_PER_OUTLIER = 8
MIN_HEAVY_ROWS = 20  # fewer show nothing of the tails
FAR_TAIL = 12.0  # scales; t noise passes this once in 800 rows, so such a row is an outlier
OWN_CONSTANT = 0.9  # a row with this leverage is fitted almost whatever its value
MAD_TO_SD = 1.4826  # for normal noise
PLAIN_CAPACITY = 4.5  # a found formula of more than this...
PLAIN_SHARE = 0.05  # ...and of more than this for each row, may well be an approximation


class Hypothesis(NamedTuple):
    cost: float
    noise: Noise
    residuals: np.ndarray  # of every row, on the scale on which the noise is even
    outputs: np.ndarray
    reads: tuple[int, ...]  # the formula's columns
    served: np.ndarray  # whether the formula gives each row a constant of its own
    excess: float  # the formula's capacity beyond that of a plain law

    @property
    def spread(self) -> float:
        return float(np.sqrt(np.mean(self.residuals[self.noise.factors > 0] ** 2)))


def _complexity(fitted: Fitted, rows: int) -> float:
    """Eq. 2's factor on the error, as nats."""
    return rows * math.log(penalty(fitted.capacity, float(rows), False))


def _excess(fitted: Fitted, rows: int) -> float:
    plain = max(PLAIN_CAPACITY, PLAIN_SHARE * rows)
    return 0.0 if fitted.known else max(0.0, fitted.capacity - plain)


def _outlier_cost(rows: int) -> float:
    """Nats to say that a row is an outlier, which row it is, and where it lies."""
    return CLEAR + math.log(rows) + OUTLIER_VALUE


def trimmed(
    fitted: Fitted, X: np.ndarray, y: np.ndarray, weights: np.ndarray, kind: str
) -> Iterator[Hypothesis]:
    """With 0, 1, 2, ... outliers: the worst row goes, and the formula is fitted again.

    The worst has the largest studentised residual, which finds a slip in an input too.
    """
    rows = len(y)
    scale = noises.scale_of(kind, y)
    problem = LeastSquares(fitted.form, X, y, weights, scale)
    roots = problem.roots.copy()
    slopes = np.abs(scale.slope(y))
    base = _complexity(fitted, rows) + CLEAR * (kind != "even") - np.log(slopes).sum()
    floor = noises.rounding(y * slopes)
    start = fitted.values
    if problem.squares(start) == math.inf:  # the formula has the wrong sign somewhere
        start = LeastSquares(fitted.form, X, y, weights * slopes**2).descend(start)
    values = start
    least = math.inf
    for count in range(min(MAX_OUTLIERS, rows // ROWS_PER_OUTLIER) + 1):
        values = problem.descend(min(start, values, key=problem.squares))
        kept = problem.roots > 0
        outputs = problem.outputs(values)
        differences = scale.difference(y, outputs)
        is_rounding = np.abs(differences) <= ROUNDING * np.abs(y) * slopes
        residuals = np.where(is_rounding, 0.0, roots * differences)
        if not np.isfinite(residuals[kept]).all():
            return
        error = float(np.sqrt(np.mean(residuals[kept] ** 2)))
        spread = max(error, floor)
        cost = base - rows * stats.norm.logpdf(error, scale=spread) + count * _outlier_cost(rows)
        room = np.maximum(1 - leverages(problem.jacobian(values)), ROUNDING)
        # A formula that gives a row a constant of its own, as a spike does, has only hidden it.
        served = (room < 1 - OWN_CONSTANT) & (not fitted.known)
        hidden = _outlier_cost(rows) * served.any()
        if cost < least:
            least = cost
            noise = Noise(kind, noises.factors_for(kind, y, outputs) * kept)
            about = (tuple(fitted.reads), served, _excess(fitted, rows))
            yield Hypothesis(cost + hidden, noise, residuals, outputs, *about)

        studentised = np.where(kept, np.abs(residuals), 0.0) / np.sqrt(room)
        centred = residuals[kept] - np.median(residuals[kept])
        usual = max(MAD_TO_SD * float(np.median(np.abs(centred))), floor)
        hinges = room[kept].min() < 1 / 2 or (count == 0 and rows < MIN_HEAVY_ROWS)
        if spread == floor or (studentised.max() < SUSPECT * usual and not hinges):
            return
        problem.roots[studentised.argmax()] = 0.0


def heavy_tailed(
    fitted: Fitted, X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> Iterator[Hypothesis]:
    """Student's t, with its farthest rows as outliers, and with none."""
    fit = noises.fit_robustly(fitted, X, y, weights)
    costs = -stats.t.logpdf(fit.residuals, TAIL, scale=fit.scale)
    distances = np.fmax(np.abs(fit.residuals) / FAR_TAIL, fit.scale)
    as_outlier = np.log(distances) + _outlier_cost(len(y))  # or a spike would pay, for one row
    cost = _complexity(fitted, len(y)) + CLEAR + float(np.minimum(costs, as_outlier).sum())
    outputs = y - fit.residuals / np.sqrt(weights)
    near = np.abs(fit.residuals) < FAR_TAIL * fit.scale
    served = np.full(len(y), False)
    rest = (fit.residuals, outputs, tuple(fitted.reads), served, _excess(fitted, len(y)))
    yield Hypothesis(cost, Noise("heavy", fit.factors * near), *rest)
    yield Hypothesis(cost + CLEAR, Noise("heavy", fit.factors), *rest)


def in_the_tails(residuals: np.ndarray) -> np.ndarray:
    sizes = np.abs(residuals)
    return np.asarray(sizes > SUSPECT * MAD_TO_SD * np.median(sizes))
