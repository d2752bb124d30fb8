"""`SRMRegressor`: the scikit-learn face of the search."""

import math
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from srmgp import checks
from srmgp.gp import trees
from srmgp.gp.expression import Expression, tree_of
from srmgp.gp.notation import name_of
from srmgp.gp.primitives import BASIC_FUNCTIONS
from srmgp.regressor import saving, validation
from srmgp.regressor.discovery import BATCH, FUNCTIONS, Options, discover
from srmgp.regressor.guard import widened_box
from srmgp.regressor.saving import Row
from srmgp.risk.bound import risk_bound
from srmgp.risk.fitness import PAPER_METHODS
from srmgp.risk.methods import generations, measure_vc
from srmgp.risk.settings import Settings


class ExtrapolationWarning(UserWarning):
    """A prediction was asked for outside the range in which the formula was checked."""


class SRMRegressor(RegressorMixin, BaseEstimator):
    """Find a short formula for a small, noisy table, by structural risk minimisation.

    Parameters
    ----------
    functions : names of the operators to use; None is add, sub, mul, div, square, sqrt, exp, log,
        sin and cos. An intercept and coefficients are always allowed.
    max_size : the most nodes that a formula may have.
    children : how many formulas the search breeds.
    max_time : seconds after which breeding stops. A fit that it cuts short is not repeatable.
    initial : formulas to start from, as text over the column names or x1, x2, ...
    bundles : whether to look for feature bundles first.
    method : "srm", or one of the paper's: "gp", "bgp", "gpsrm", "gpopsrm".
    progress : whether to show a progress bar.
    random_state : the seed.

    Attributes
    ----------
    formula_ : the chosen `Expression`.
    train_rmse_, bound_ : its training error, and Vapnik's bound (Eq. 2). The capacity in it is a
        calibrated count, so the bound is a rule for choosing and not a guarantee.
    front_ : the formulas that were chosen among; `select` picks another.
    bundles_ : the feature bundles found.
    """

    def __init__(
        self,
        *,
        functions: Sequence[str] | None = None,
        max_size: int | None = None,
        children: int = 60_000,
        max_time: float | None = None,
        initial: Sequence[str] = (),
        bundles: bool = True,
        method: str = "srm",
        progress: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.functions = functions
        self.max_size = max_size
        self.children = children
        self.max_time = max_time
        self.initial = initial
        self.bundles = bundles
        self.method = method
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Search for formulas, and choose the one with the least bound."""
        ours = checks.one_of("method", self.method, ("srm", *PAPER_METHODS)) == "srm"
        default = FUNCTIONS if ours else BASIC_FUNCTIONS
        settings = Settings(functions=default if self.functions is None else self.functions)  # type: ignore[arg-type]
        size = math.inf if self.max_size is None else checks.whole("max_size", self.max_size, 1)
        batches = math.ceil(checks.whole("children", self.children, 0) / BATCH)
        seconds = math.inf if self.max_time is None else checks.number("max_time", self.max_time, 0)
        seed, deadline = checks.seed(self.random_state), time.monotonic() + seconds
        initial = [self.initial] if isinstance(self.initial, str | Expression) else self.initial
        if not ours and (sample_weight is not None or len(initial) or self.max_size):
            raise ValueError(
                f'sample_weight, initial and max_size need method="srm", not {self.method!r}'
            )
        self.__dict__.pop(
            "_rows", None
        )  # a fit that fails must not leave the last one half in place
        inputs, target, weights = validation.for_fitting(self, X, y, sample_weight)

        if ours:
            names = [name_of(j, self._names) for j in range(inputs.shape[1])]
            start = [tree_of(Expression.parse(str(text), names)) for text in initial]
            options = Options(
                settings.functions, size, start, checks.flag("bundles", self.bundles), seed
            )
            front, self.bundles_ = discover(
                inputs, target, weights, options, self._steps(batches, deadline)
            )
            rows = [
                Row(m.capacity, m.error, m.bound, Expression(m.tree, self._names)) for m in front
            ]
            chosen = int(np.argmin([row.bound for row in rows]))
        else:
            rows, self.bundles_ = self._champions(inputs, target, settings, seed, deadline), []
            chosen = len(rows) - 1
        self._rows, self._box = rows, widened_box(inputs[weights > 0])
        return self.select(chosen)

    def _steps(self, count: int, deadline: float) -> Iterator[int]:
        """Count, with a progress bar if asked, until the deadline. There is always a first step."""
        steps: Iterable[int] = tqdm(range(count), leave=False) if self.progress else range(count)
        for step in steps:
            yield step
            if time.monotonic() > deadline:
                return

    def _champions(
        self, X: np.ndarray, y: np.ndarray, settings: Settings, seed: int, deadline: float
    ) -> list[Row]:
        """One of the paper's runs. Its "front" is the best model of each generation."""
        run, errors = generations(X, y, self.method, seed, settings), dict[Expression, float]()
        for _, best in zip(self._steps(settings.generations, deadline), run, strict=False):
            errors.pop(best.model, None)
            errors[best.model] = best.train_rmse
        rows = []
        for model, error in errors.items():
            h = measure_vc(model, "optimised" if self.method == "gpopsrm" else "uniform", seed).h
            bound = float(risk_bound(error, h, len(y)))
            rows.append(Row(h, error, bound, Expression(tree_of(model), self._names)))
        return rows

    @property
    def _names(self) -> list[str] | None:
        return list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_rows")

    @property
    def front_(self) -> pd.DataFrame:
        check_is_fitted(self)
        rows = [(r.formula.size, r.capacity, r.error, r.bound, str(r.formula)) for r in self._rows]
        return pd.DataFrame(rows, columns=["size", "capacity", "error", "bound", "formula"])

    def select(self, row: int) -> Self:
        """Predict with this row of `front_` from now on."""
        check_is_fitted(self)
        self.selected_ = checks.whole("row", row, 0, len(self._rows) - 1)
        _, self.train_rmse_, self.bound_, self.formula_ = self._rows[row]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The formula's values. Warns of rows outside the training range widened by 10%."""
        check_is_fitted(self)
        inputs = validation.for_predicting(self, X)
        for j in trees.columns(tree_of(self.formula_)):
            low, high = self._box[j]
            if outside := np.count_nonzero((inputs[:, j] < low) | (inputs[:, j] > high)):
                message = (
                    f"{name_of(j, self._names)} is outside [{low:.6g}, {high:.6g}], the range in "
                    f"which the formula was checked, in {outside} of {len(inputs)} rows"
                )
                warnings.warn(message, ExtrapolationWarning, stacklevel=2)
        return self.formula_(inputs)

    def to_sympy(self, protected: bool = True) -> Any:
        """The formula in sympy. `protected=False` leaves out the cases for a zero denominator."""
        check_is_fitted(self)
        return self.formula_.to_sympy(protected)

    def to_latex(self, digits: int | None = None) -> str:
        """The formula in LaTeX, with every digit unless `digits` says otherwise."""
        check_is_fitted(self)
        return self.formula_.to_latex(digits)

    def plot_front(self, ax: Any = None) -> Any:
        """Draw the error and the bound against capacity, with the selected row ringed."""
        import matplotlib.pyplot as plt

        front, ax = self.front_.sort_values("capacity"), ax or plt.subplots()[1]
        ax.plot(front["capacity"], front["error"], "o-", color="#777777", label="training RMSE")
        ax.plot(front["capacity"], front["bound"], "s-", color="#0072B2", label="bound")
        ring = {"s": 220, "facecolor": "none", "edgecolor": "#D55E00", "linewidth": 2, "zorder": 3}
        ax.scatter(front["capacity"][self.selected_], self.bound_, label="selected", **ring)
        scale = "log" if front["error"].min() > 0 else "linear"
        ax.set(xlabel="capacity h", ylabel="error, in the target's units", yscale=scale)
        ax.legend()
        return ax

    def save(self, path: str | Path) -> None:
        """Write the fitted model as versioned JSON."""
        check_is_fitted(self)
        saving.save(self, Path(path))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a model that `save` wrote. Nothing in the file is run."""
        model = cls()
        saving.restore(model, Path(path))
        return model

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": self.formula_.to_text(4), "text/latex": self.formula_._repr_latex_()}

    @property
    def _repr_html_(self) -> Any:
        if self.__sklearn_is_fitted__():  # a notebook would prefer HTML to the formula
            raise AttributeError("_repr_html_")
        return super()._repr_html_
