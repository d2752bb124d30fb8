"""The kinds of noise, and the weights that each gives the rows."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from srmgp.regressor.curves.forms import Fitted
from srmgp.regressor.curves.least_squares import AS_MEASURED, ROUNDING, LeastSquares, Scale

KINDS = ("auto", "even", "counts", "relative", "heavy")

TAIL = 3  # heavy tails are Student's t with these degrees of freedom, the fewest with a variance
REWEIGHTINGS = 6
TRUST = 20.0  # a formula that is out by more than this factor does not set a row's weight
ANSCOMBE = 3 / 8  # added to a count, this makes the variance of its root nearly constant
SAME_WEIGHTS = 0.05  # weights that differ by less than this share give the same fit


class Noise(NamedTuple):
    """A kind of noise, and the factor that it puts on each row's weight: 0 for an outlier."""

    kind: str
    factors: np.ndarray
    scale: Scale = AS_MEASURED  # on which the weighted residuals are taken

    @property
    def outliers(self) -> np.ndarray:
        return np.flatnonzero(self.factors == 0)

    @property
    def is_plain(self) -> bool:
        return self.kind == "even" and bool(self.factors.all())

    def says_the_same_as(self, other: "Noise") -> bool:
        return self.kind == other.kind and np.array_equal(self.outliers, other.outliers)

    def weighs_the_same_as(self, other: "Noise") -> bool:
        if not self.says_the_same_as(other):
            return False
        kept = self.factors > 0
        return bool(np.log(self.factors[kept] / other.factors[kept]).std() < SAME_WEIGHTS)


def even(rows: int) -> Noise:
    return Noise("even", np.ones(rows))


def can_describe(kind: str, y: np.ndarray) -> np.ndarray:
    """For each row, whether this kind of noise could give its value."""
    if kind == "relative":
        return np.asarray(y * np.sign(np.median(y)) > 0)
    return y >= 0 if kind == "counts" else np.full(len(y), True)


def scale_of(kind: str, y: np.ndarray) -> Scale:
    """The scale on which this kind of noise is even."""
    if kind != "counts":
        return Scale(kind)
    steps = np.diff(np.unique(np.append(y, 0.0)))  # the least is one count, in whatever unit
    return Scale(kind, ANSCOMBE * float(steps.min() if len(steps) else 1.0))


def rounding(y: np.ndarray) -> float:
    """The residual that rounding alone could leave."""
    return ROUNDING * float(np.median(np.abs(y[y != 0])) if y.any() else 1.0)


def log_ratios(y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """log(y / f), held within a limit where the formula is far out or has the wrong sign."""
    return np.asarray(-np.log(np.nan_to_num(outputs / y).clip(1 / TRUST, TRUST)))


def factors_for(kind: str, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """The weights of rows whose true values are `outputs`: 1/f for counts, 1/f² if relative.

    The latter are adjusted to make w (y - f) equal log(y / f) / f, so that least squares has the
    minimum that it has on a log scale. Plain 1/f² would let a row that is 7 times too high count
    50 times as much as one that is 7 times too low.
    """
    if kind == "counts":
        expected = np.fmax(outputs, y / TRUST)
        return _rounded(1 / np.maximum(expected, scale_of(kind, y).shift))
    if kind == "relative":
        logs = log_ratios(y, outputs)
        return _rounded((np.exp(logs) / y) ** 2 / special.exprel(logs))
    return np.ones(len(y))


class RobustFit(NamedTuple):
    values: np.ndarray
    residuals: np.ndarray
    scale: float

    @property
    def factors(self) -> np.ndarray:
        return _rounded((TAIL + 1) / (TAIL + (self.residuals / self.scale) ** 2))


def fit_robustly(fitted: Fitted, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> RobustFit:
    """Under Student's t, by the EM algorithm (Lange, Little and Taylor 1989)."""
    problem = LeastSquares(fitted.form, X, y, weights)
    roots = problem.roots
    residuals = problem.residuals(fitted.values)
    fit = RobustFit(fitted.values, residuals, max(float(np.median(np.abs(residuals))), rounding(y)))
    for _ in range(REWEIGHTINGS):
        factors = fit.factors
        problem.roots = roots * np.sqrt(factors)
        values = problem.descend(fit.values, steps=5)
        residuals = roots * problem.differences(values)
        scale = math.sqrt(factors @ residuals**2 / factors.sum())
        fit = RobustFit(values, residuals, max(scale, rounding(y)))
    return fit


def reweighted(
    noise: Noise, fitted: Fitted, X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> Noise:
    """The same kind of noise and the same outliers, with the weights that suit this formula."""
    kept = noise.factors > 0
    X, y, weights = X[kept], y[kept], weights[kept]
    factors = np.zeros(len(kept))
    if noise.kind == "heavy":
        factors[kept] = fit_robustly(fitted, X, y, weights).factors
        return noise._replace(factors=factors)
    values = fitted.values
    factors[kept] = noise.factors[kept]
    for _ in range(REWEIGHTINGS):
        problem = LeastSquares(fitted.form, X, y, weights * factors[kept])
        values = problem.descend(values)
        factors[kept] = factors_for(noise.kind, y, problem.outputs(values))
    return noise._replace(factors=factors)


def _rounded(factors: np.ndarray) -> np.ndarray:
    """Keep 8 bits. Libraries differ in the last ones, which must not steer a search."""
    mantissas, exponents = np.frexp(factors)
    return np.asarray(np.ldexp(np.rint(mantissas * 2**8), exponents - 8))
