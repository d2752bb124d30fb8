"""One attempt at a table: the search, the user's form and the groups, under one kind of noise."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from srmgp.gp import trees
from srmgp.gp.evaluate import pack, rmse
from srmgp.gp.expression import Expression
from srmgp.gp.primitives import CODES
from srmgp.regressor import writing
from srmgp.regressor.curves import domain, logarithms, pooling, textbook
from srmgp.regressor.curves.forms import Fitted, Form
from srmgp.regressor.curves.groups import Groups
from srmgp.regressor.curves.least_squares import AS_LOGS, FULLY, ROUNDING, LeastSquares
from srmgp.regressor.curves.noise import Noise
from srmgp.regressor.curves.starts import LONG_DESCENT, fit_form, linear_constants, undefined_rows
from srmgp.regressor.search.discovery import FormulaSearch, SearchOptions
from srmgp.regressor.search.score import Found, Scorer
from srmgp.regressor.search.workspace import is_discrete

MIN_GROUP_ROWS = 6  # for a search in one group alone...
GROUP_EFFORT = 0.5  # ...which breeds this share
MAX_GROUPED_CONSTANTS = 8
PARTS_OF_A_SHAPE = (0.5, 1.0)  # such numbers in a built-in shape are not fitted


class Observations(NamedTuple):
    """The rows to fit, all of some weight. The groups' 0/1 columns come last in X."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    known_errors: bool  # the weights are 1/σ²
    columns: list[str]
    groups: Groups | None
    places: np.ndarray  # of the rows among those that were given...
    row_names: pd.Index | None  # ...and what the user calls those

    @property
    def inputs(self) -> np.ndarray:
        return self.X[:, : -len(self.groups.labels)] if self.groups else self.X


class Request(NamedTuple):
    """What the user asked for. `batches(share)` counts out that share of the search's effort."""

    options: SearchOptions
    batches: Callable[[float], Iterable[object]]
    noise: str
    form: Form | None
    start: Mapping[str, float]


class Entry(NamedTuple):
    """A formula on the front. Its error and bound are under the weights of the noise."""

    fitted: Fitted
    error: float
    bound: float
    approximate: bool  # its residuals have a pattern


def preference(entry: Entry) -> tuple[bool, float]:
    return not entry.fitted.known, entry.bound


class Attempt:
    """Making one runs all of the search but its breeding. The search does not see the groups.

    The shapes of laws by group come from all the rows together, and from the largest group alone.
    """

    def __init__(self, rows: Observations, request: Request, noise: Noise) -> None:
        self.noise = noise
        self.rows = rows = rows._replace(weights=rows.weights * noise.factors)
        self.options = request.options
        self.known = [_known(request.form, request.start, rows)] if request.form else []
        self.search = FormulaSearch(rows.inputs, rows.y, rows.weights, request.options)
        self.alone = None
        if rows.groups:
            members = rows.groups.members(rows.X, rows.weights)
            largest = members[:, members.sum(axis=0).argmax()]
            if largest.sum() >= MIN_GROUP_ROWS:
                self.alone = FormulaSearch(
                    rows.inputs, rows.y, rows.weights * largest, request.options
                )

    def breed(self, batches: Callable[[float], Iterable[object]]) -> None:
        self.search.breed(batches(1.0))
        if self.alone:
            self.alone.breed(batches(GROUP_EFFORT))

    def front(self) -> list[Entry]:
        entries = [self._entry(found) for found in self.search.front()]
        if self.rows.groups:
            alone = map(self._entry, self.alone.front() if self.alone else [])
            entries = _front(entries + _by_group([*entries, *alone], self.rows))
        return sorted(entries + self.known, key=lambda entry: entry.fitted.capacity)

    def _entry(self, found: Found) -> Entry:
        X, y, weights = self.rows[:3]
        shrunken = found.shrunken or found.blended
        tree = writing.with_small_phases(found.tree)
        if not (shrunken or found.built_in):
            rewritten = textbook.rewritten(tree, X[weights > 0], self.options.functions)
            tree = rewritten if len(rewritten) <= self.options.max_size else tree
        fixed = PARTS_OF_A_SHAPE if found.built_in else ()
        form, values = Form.found(
            tree, pack(X, y, weights), self.rows.columns, self.rows.groups, fixed
        )
        fitted = Fitted(form, values, found.capacity, blended=found.blended, shrunken=shrunken)
        return Entry(fitted, found.error, found.bound, found.approximate)


class LogAttempt(Attempt):
    """The same on log|y|, for relative noise where the best formula is far out.

    Weights of 1/f² charge a formula at most 100% for a row, however low it falls, so a poor one
    sinks to the smallest values. The formulas of the `weighted` attempt stay in the running.
    """

    def __init__(self, rows: Observations, request: Request, weighted: Attempt) -> None:
        X, y, weights = weighted.rows[:3]
        self._unit = logarithms.unit_of(y)
        if form := request.form:
            values = fit_form(form, X, y, weights, request.start)
            start = dict(zip(form.constants, values, strict=True))
            if len(undefined_rows(LeastSquares(form, X, y, weights, AS_LOGS), values)):
                # That fit has the wrong sign in some row, so it is no start for a logarithm.
                linear = [form.constants[k] for k in linear_constants(form)]
                start = {name: v for name, v in request.start.items() if name not in linear}
            request = request._replace(form=logarithms.logged(form, self._unit), start=start)
        super().__init__(
            rows._replace(y=logarithms.logs_of(y, self._unit)),
            request._replace(options=request.options._replace(initial=[])),
            Noise("relative", np.sign(weighted.noise.factors), AS_LOGS),
        )
        finds = [entry.fitted for entry in weighted.front()]
        self._kept = self._refitted([f for f in finds if not (f.known or f.shrunken)], y)

    def front(self) -> list[Entry]:
        entries = [
            entry._replace(fitted=logarithms.unlogged(entry.fitted, self.rows.X, self._unit))
            for entry in super().front()
        ]
        finds = [e for e in entries if not e.fitted.known and self._allows(e.fitted)]
        known = [e for e in entries if e.fitted.known]
        return sorted(_front(finds + self._kept) + known, key=lambda e: e.fitted.capacity)

    def _refitted(self, formulas: list[Fitted], y: np.ndarray) -> list[Entry]:
        """Those formulas for y that have the right sign, fitted and scored on logarithms."""
        X, _, weights = self.rows[:3]
        by_logarithm: dict[Form, Fitted] = {}
        for formula in formulas:
            problem = LeastSquares(formula.form, X, y, weights, AS_LOGS)
            fitted = formula._replace(values=problem.descend(formula.values, ROUNDING, steps=100))
            if not len(undefined_rows(problem, fitted.values)) and pooling.is_safe(fitted, X):
                by_logarithm[logarithms.logged(fitted.form, self._unit)] = fitted
        logged = [fitted._replace(form=form) for form, fitted in by_logarithm.items()]
        return [e._replace(fitted=by_logarithm[e.fitted.form]) for e in _scored(logged, self.rows)]

    def _allows(self, fitted: Fitted) -> bool:
        """Whether a formula keeps to the user's functions and size, once it is one for y."""
        tree = fitted.form.template.tree
        barred = [CODES[name] for name in ("exp", "pow") if name not in self.options.functions]
        return len(tree) <= self.options.max_size and not np.isin(tree["op"], barred).any()


def _front(entries: list[Entry]) -> list[Entry]:
    """Each formula that none of less capacity fits as well."""
    front = []
    least = math.inf
    for entry in sorted(entries, key=lambda entry: (entry.fitted.capacity, entry.error)):
        if entry.error < least and (least == math.inf or math.isfinite(entry.bound)):
            front.append(entry)
            least = entry.error
    return front


def _scored(formulas: Iterable[Fitted], rows: Observations) -> list[Entry]:
    """The scores of formulas that the search has not seen, by the search's own rules."""
    X, y, weights = (part[rows.weights > 0] for part in rows[:3])
    distinct = np.unique(np.column_stack([X, y]), axis=0)
    count = len(y) if is_discrete(distinct[:, :-1]) else len(distinct)
    scorer = Scorer(X, y, weights, count, X.shape[1], math.inf)
    entries = []
    for fitted in formulas:
        if (error := rmse(fitted.tree, scorer.data)) < math.inf:
            bound = scorer.marked(fitted.tree, error, fitted.capacity).bound
            approximate = error > scorer.floor and scorer.leaves_a_pattern(fitted.tree)
            entries.append(Entry(fitted, error, bound, approximate))
    return entries


def _known(form: Form, start: Mapping[str, float], rows: Observations) -> Entry:
    """The user's form. No search shaped it, so its capacity is its number of constants."""
    X, y, weights = rows[:3]
    if (count := np.count_nonzero(weights)) < len(form.constants):
        raise ValueError(
            f"The form has {len(form.constants)} constants, but there are {count} rows"
        )
    values = writing.small_phase_values(form, fit_form(form, X, y, weights, start))
    fitted = Fitted(form, values, float(max(1, len(values))), known=True)
    if len(undefined := undefined_rows(LeastSquares(form, X, y, weights), values)):
        place = writing.row_named(rows.places[undefined[0]], rows.row_names)
        reason = domain.why_undefined(
            Expression(fitted.tree, rows.columns, False), X[undefined[0]], place
        )
        way = (
            "other starting values, or another form"
            if start
            else "another form, or starting values"
        )
        raise ValueError(
            f"The form cannot be fitted to {len(undefined)} of {count} rows: {reason}. "
            f"Leave such rows out, or give {way}"
        )
    if rows.groups:
        starts = pooling.each_alone(fitted, X, y, weights)
        *_, fitted = pooling.unpooled(fitted, X, y, weights, starts)
        values = LeastSquares(fitted.form, X, y, weights).descend(
            fitted.values, FULLY, LONG_DESCENT
        )
        fitted = fitted._replace(values=values)
    if not (scored := _scored([fitted], rows)):
        raise ValueError(
            "The form overflows. Give it starting values, or change the columns' units"
        )
    return scored[0]


def _by_group(shapes: list[Entry], rows: Observations) -> list[Entry]:
    """Laws of these shapes whose constants may differ by group."""
    laws = []
    for shape, *_ in shapes:
        if len(shape.values) <= MAX_GROUPED_CONSTANTS and not shape.shrunken:
            for variant in _with_offset_and_scale(shape, rows):
                steps = pooling.unpooled(variant, *rows[:3])
                laws += [step for step in steps if pooling.is_safe(step, rows.X)]
    return _scored(laws, rows)


def _with_offset_and_scale(shape: Fitted, rows: Observations) -> list[Fitted]:
    """The shape, and the same with an offset or a factor, which one group alone may not show."""
    data = pack(*rows[:3])
    offset = trees.call("add", shape.tree, trees.constant(0.0))
    scale = trees.call("mul", trees.constant(1.0), shape.tree)
    variants = [shape]
    for tree in (offset, scale):
        form, values = Form.found(tree, data, rows.columns, rows.groups)
        if len(values) > len(shape.values):
            variants.append(Fitted(form, values, shape.capacity + len(values) - len(shape.values)))
    return variants
