"""Risk, partial solutions and bundles (section II), for independent uniform inputs.

Expectations are Gauss-Legendre sums. They are exact for polynomials of degree up to 5 in each of 8
inputs, or up to 37 in each of 4, and approximate for other smooth targets.
"""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from srmgp.gp.expression import Expression, tree_of
from srmgp.gp.trees import columns, renumber

Formula = Expression | str
Range = tuple[float, float]
MAX_FEATURES = 8
_TOLERANCE = 1e-12  # of the target's variance: anything less is rounding


class _Grid:
    """The quadrature points of the inputs that some formulas read."""

    def __init__(self, formulas: list[Formula], inputs: Range) -> None:
        self.features = sorted({int(j) for formula in formulas for j in columns(tree_of(formula))})
        if len(self.features) > MAX_FEATURES:
            raise ValueError(f"Exact risks are limited to {MAX_FEATURES} features")
        low, high = inputs
        if not -np.inf < low < high < np.inf:
            raise ValueError(f"inputs must be a finite range (low, high), not {inputs!r}")
        order = min(64, int(2e6 ** (1 / max(1, len(self.features)))) // 2 * 2)
        nodes, weights = np.polynomial.legendre.leggauss(order)
        self.nodes, self.weights = low + (high - low) * (nodes + 1) / 2, weights / 2

    def values(self, formula: Formula) -> np.ndarray:
        """The formula on the grid, with one axis for each feature."""
        tree = renumber(tree_of(formula), np.array(self.features))
        axes = np.meshgrid(*[self.nodes] * max(1, len(self.features)), indexing="ij", copy=False)
        values = Expression(tree)(np.stack(axes, axis=-1).reshape(-1, len(axes)))
        if not np.isfinite(values).all():
            raise ValueError(f"{formula} is not finite everywhere on the inputs' range")
        return values.reshape(axes[0].shape)

    def mean(self, values: np.ndarray, given: Iterable[int] = ()) -> np.ndarray:
        """E[values | the given features], which broadcasts against `values`."""
        kept = {self.features.index(j) for j in given if j in self.features}
        for axis in set(range(values.ndim)) - kept:
            values = np.expand_dims(np.tensordot(values, self.weights, (axis, 0)), axis)
        return values

    def best_risk(self, y: np.ndarray, features: Iterable[int]) -> float:
        return float(self.mean((y - self.mean(y, features)) ** 2).item())

    def helps(self, y: np.ndarray, features: Iterable[int]) -> bool:
        """Whether E[Y | features] varies by more than rounding."""
        centred = y - self.mean(y)
        partial = self.mean(centred, features)
        explained = self.mean(partial**2 + 0 * y).item()
        noise = 1e-28 * self.mean(y).item() ** 2
        return bool(explained > _TOLERANCE * self.mean(centred**2).item() + noise)


def risk(model: Formula, target: Formula, inputs: Range = (-1, 1)) -> float:
    """Eq. 2 with squared loss: E[(model - target)**2]."""
    grid = _Grid([model, target], inputs)
    return float(grid.mean((grid.values(model) - grid.values(target)) ** 2).item())


def best_risk(features: Iterable[int], target: Formula, inputs: Range = (-1, 1)) -> float:
    """The least risk of any function of these columns (0 is x1): that of E[Y | features]."""
    grid = _Grid([target], inputs)
    return grid.best_risk(grid.values(target), features)


def is_partial_solution(model: Formula, target: Formula, inputs: Range = (-1, 1)) -> bool:
    """Definition 1: the model beats the constant E[Y]."""
    return risk(model, target, inputs) < best_risk((), target, inputs) * (1 - _TOLERANCE)


def bundles_of(target: Formula, inputs: Range = (-1, 1)) -> list[tuple[int, ...]]:
    """Definition 2: each set of two or more columns that helps while no strict subset does."""
    grid = _Grid([target], inputs)
    y, minimal = grid.values(target), list[tuple[int, ...]]()
    for size in range(1, len(grid.features) + 1):
        for subset in combinations(grid.features, size):
            if not any(set(smaller) <= set(subset) for smaller in minimal) and grid.helps(
                y, subset
            ):
                minimal.append(subset)
    return [subset for subset in minimal if len(subset) > 1]
