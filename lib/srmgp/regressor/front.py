"""From candidate formulas to a front of rising capacity, marked by Vapnik's bound."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from srmgp.gp import notation, trees
from srmgp.gp.evaluate import pack, rmse, to_blocks
from srmgp.gp.fitting import fit, independent, leaves
from srmgp.gp.primitives import CODES, VARIABLE
from srmgp.gp.trees import Tree
from srmgp.regressor.algebra import tidy
from srmgp.regressor.guard import far_rows, hinging, is_bounded, runaway, widened_box
from srmgp.regressor.search import EXACT
from srmgp.regressor.workspace import mean_and_spread
from srmgp.risk.bound import risk_bound

# Choosing a formula's shape also fits the data, so each of these nodes adds to its capacity.
# The prices were calibrated on development data (docs/regressor.md).
_FUNCTIONS = {"square": 0.25, "sqrt": 0.4, "exp": 0.4, "log": 0.4, "sin": 0.8, "cos": 0.8}
_PRICES = {VARIABLE: 0.25} | {CODES[name]: price for name, price in _FUNCTIONS.items()}


class Model(NamedTuple):
    """A formula and its marks."""

    bound: float
    capacity: float
    size: int
    error: float
    tree: Tree


class Judge:
    """Fits and scores formulas on all the rows, in the user's own units."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        rows: int,
        offered: int,
        max_size: float,
    ):
        self.data, self.rows, self.box = pack(X, y, weights), rows, widened_box(X)
        self.far, self.repeats = to_blocks(far_rows(X)), rows > len(y)
        self.offered, self.max_size = offered, max_size  # columns on offer; nodes allowed
        mean, spread = mean_and_spread(y, weights / math.fsum(weights))
        self.floor = EXACT * spread + 1e-15 * abs(mean)  # errors below this count as equal

    def score(self, tree: Tree, shrunk_to: float | None = None) -> Model | None:
        """Refit a tidy formula and mark it; None if it may have a pole or is too large.

        A ridge model, `shrunk_to` some effective dimension, is kept as it is. No search shaped it,
        so it pays far less for each coefficient.
        """
        if len(tree) > self.max_size or trees.depth(tree) > notation.MAX_DEPTH:
            return None
        tree, free = tree.copy(), independent(tree, leaves(tree, False), self.data)
        if shrunk_to is None:
            fit(tree, free, self.data, 20, 1e-7)
        error = rmse(tree, self.data)
        if not (error < math.inf and is_bounded(tree, self.box)):
            return None
        h = 0.25 * math.log(math.comb(self.offered, len(trees.columns(tree))))
        if shrunk_to is not None:
            h += 2 + 0.25 * (shrunk_to - 1)
        else:
            h += len(free) + math.fsum(_PRICES.get(op, 0) for op in tree["op"].tolist())
        if error > self.floor:  # an exact fit has nothing to hide
            h += runaway(tree, self.far, self.data)
            if shrunk_to is None and not self.repeats:
                h += hinging(tree, free, self.data, self.rows) / 3
        h = max(1.0, round(h, 2))
        bound = float(risk_bound(max(error, self.floor), h, self.rows))
        return Model(bound, h, len(tree), error, tree)

    def prune(self, model: Model) -> Iterator[Model]:
        """Set one constant after another to zero for as long as the bound falls."""
        while model.size > 1:
            # An exact fit may also hide a dead input beside a huge constant, as in x + 1e15.
            places = leaves(model.tree, bool(model.error <= self.floor and model.size < 60))
            simpler = [self.score(tidy(_with(model.tree, k, 0.0))) for k in places]
            best = min(filter(None, simpler), key=merit, default=model)
            if not (best.bound < model.bound and best.capacity < model.capacity):
                return
            yield (model := best)

    def round_off(self, model: Model) -> Model:
        """In an exact formula, turn 2.9999999999999 into 3 wherever it stays exact."""
        if model.error > self.floor:
            return model
        tree = model.tree
        for k in leaves(tree, False):
            trials = (_with(tree, k, float(f"{tree['value'][k]:.{d}g}")) for d in range(1, 11))
            tree = next((t for t in trials if rmse(t, self.data) <= self.floor), tree)
        tree = tidy(tree)
        error = rmse(tree, self.data)
        if error > self.floor or len(tree) > model.size or not is_bounded(tree, self.box):
            return model
        return model._replace(size=len(tree), error=error, tree=tree)

    def front(self, candidates: Iterable[Model | None]) -> list[Model]:
        """The models that no model of less capacity fits as well, from the simplest up."""
        models = sorted(filter(None, candidates), key=merit)
        models += [pruned for model in models[:4] for pruned in self.prune(model)]
        front, least = list[Model](), math.inf
        for model in sorted(models, key=lambda m: (m.capacity, max(m.error, self.floor), m.size)):
            error = max(model.error, self.floor)
            if error < least * (1 - 1e-6) and (model.bound < math.inf or not front):
                front.append(self.round_off(model))
                least = error
        return front


def merit(model: Model) -> tuple[float, float, int]:
    """The order of preference: by the bound, and then by simplicity."""
    return model.bound, model.capacity, model.size


def _with(tree: Tree, k: int, value: float) -> Tree:
    changed = tree.copy()
    changed["value"][k] = value
    return changed
