"""From a table to its front: the search, the user's form, the groups and the noise, together.

The noise is settled before any breeding. So a longer search extends a shorter one under the same
weights, and cannot end on a higher bound.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from srmgp.bundles.detector.detection import Bundle
from srmgp.gp import trees
from srmgp.gp.evaluate import pack, rmse
from srmgp.gp.expression import Expression
from srmgp.gp.primitives import CODES
from srmgp.regressor import writing
from srmgp.regressor.curves import diagnosis, domain, logarithms, pooling, textbook
from srmgp.regressor.curves import noise as noises
from srmgp.regressor.curves.forms import Fitted, Form
from srmgp.regressor.curves.groups import Groups
from srmgp.regressor.curves.least_squares import AS_MEASURED, FULLY, ROUNDING, LeastSquares, Scale, leverages
from srmgp.regressor.curves.noise import Noise
from srmgp.regressor.curves.references import plain_laws
from srmgp.regressor.curves.starts import LONG_DESCENT, fit_form, undefined_rows
from srmgp.regressor.curves.uncertainty import estimate
from srmgp.regressor.result import FrontRow
from srmgp.regressor.search.discovery import FormulaSearch, SearchOptions
from srmgp.regressor.search.guard import widened_box
from srmgp.regressor.search.score import Found, Scorer
from srmgp.regressor.search.workspace import is_discrete

MAX_REVISIONS = 2  # of the noise. A gross slip can hide the kind of noise until it is gone
FIRST_ORDER = 0.5  # up to this RMS of log(y / f), weights can stand in for logarithms
SMALL_TABLE = 500  # rows. In a larger table no formula can bend far for one row
REFERENCES = 6  # formulas of the front whose residuals are asked about the noise, in a small table
FEW_COLUMNS = 4  # the plain laws read all of so few, and else those that the best formula reads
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


class Findings(NamedTuple):
    front: list[FrontRow]
    chosen: int
    noise: Noise
    bundles: list[Bundle]


def select(rows: Observations, request: Request, names: list[str] | None) -> Findings:
    """The front under the noise that suits the rows. It chooses the form, or the least bound."""
    with np.errstate(all="ignore"):
        first = _Attempt(rows, request, _first_guess(request.noise, rows.y))
        attempt = _with_its_noise(first, rows, request)
        attempt.breed(request.batches)
        entries = attempt.front()
        chosen = min(range(len(entries)), key=lambda k: _preference(entries[k]))
        front = [_finished(entry, rows, attempt.noise, names) for entry in entries]
    return Findings(front, chosen, attempt.noise, attempt.search.bundles or first.search.bundles)


def _preference(entry: Entry) -> tuple[bool, float]:
    return not entry.fitted.known, entry.bound


class _Attempt:
    """The search and the user's form under one kind of noise. The search does not see the groups.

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


class _LogAttempt(_Attempt):
    """The same on log|y|, for relative noise where the best formula is far out.

    Weights of 1/f² charge a formula at most 100% for a row, however low it falls, so a poor one
    would sink to the smallest values.
    """

    def __init__(self, rows: Observations, request: Request, noise: Noise) -> None:
        self.measured = rows
        if form := request.form:
            problem = LeastSquares(form, *rows[:2], rows.weights * noise.factors, Scale("relative"))
            values = fit_form(form, *rows[:2], rows.weights * noise.factors, request.start)
            if not len(undefined_rows(problem, values)):
                request = request._replace(start=dict(zip(form.constants, values, strict=True)))
            request = request._replace(form=logarithms.logged(form, np.sign(np.median(rows.y))))
        initial = [trees.call("log", tree) for tree in request.options.initial]
        super().__init__(
            rows._replace(y=np.log(np.abs(rows.y))),
            request._replace(options=request.options._replace(initial=initial)),
            Noise("relative", np.sign(noise.factors), Scale("relative")),
        )

    def front(self) -> list[Entry]:
        functions = self.options.functions
        entries = []
        for entry in super().front():
            fitted = logarithms.unlogged(entry.fitted, *self.measured[:2], functions)
            has_its_functions = "exp" in functions or CODES["exp"] not in fitted.tree["op"]
            is_small = len(fitted.tree) <= self.options.max_size or fitted.form.by_group
            if fitted.known or (has_its_functions and is_small):
                entries.append(entry._replace(fitted=fitted))
        return entries


def _first_guess(asked: str, y: np.ndarray) -> Noise:
    kind = "even" if asked == "auto" else asked
    return Noise(kind, noises.factors_for(kind, y, y))


def _with_its_noise(first: _Attempt, rows: Observations, request: Request) -> _Attempt:
    """The first attempt, or another if the residuals clearly show other noise than it assumed."""
    kinds = [request.noise]
    if request.noise == "auto":
        is_open = np.ptp(rows.weights) == 0 and not rows.known_errors  # or the user has said
        kinds = list(noises.KINDS[1:]) if is_open else ["even"]
    if request.noise == "even" or (request.noise == "auto" and not diagnosis.is_measured(rows.y)):
        return first

    attempt = first
    earlier: list[Fitted] = []
    for revision in range(MAX_REVISIONS + 1):
        ranked = sorted((e for e in attempt.front() if not e.fitted.blended), key=_preference)
        if attempt.noise.is_plain and _is_a_clean_law(ranked[0], rows):
            return attempt
        earlier = _references(ranked, rows) + earlier[:1]
        found = diagnosis.diagnose(earlier, *rows[:3], kinds)
        if found is None:
            return first
        if revision == MAX_REVISIONS or found.promising.says_the_same_as(attempt.noise):
            break
        attempt = _again(ranked, rows, request, found.promising)

    assert found
    if found.believed.is_plain and not _is_exact(ranked, attempt):
        return first
    return _again(ranked, rows, request, found.believed, attempt)


def _again(
    ranked: list[Entry],
    rows: Observations,
    request: Request,
    noise: Noise,
    last: _Attempt | None = None,
) -> _Attempt:
    """An attempt that starts from the last winner. The `last` will do if it weighs the same."""
    if ranked[0].fitted.known:  # the constants of a form are those of its own weights
        noise = noises.reweighted(noise, ranked[0].fitted, *rows[:3])
    if last and last.noise.weighs_the_same_as(noise) and (noise.kind == "even" or not last.known):
        return last
    winner = next(entry.fitted for entry in ranked if not entry.fitted.known)
    if not (winner.form.by_group or winner.shrunken):
        initial = [*request.options.initial, winner.tree]
        request = request._replace(options=request.options._replace(initial=initial))
    with warnings.catch_warnings():  # whatever the search has to say, it has said once
        warnings.simplefilter("ignore")
        attempt = _Attempt(rows, request, noise)
        if noise.kind == "relative" and _is_far_out(attempt):
            with suppress(ValueError):  # a form that cannot keep one sign has no logarithm
                return _LogAttempt(rows, request, noise)
    return attempt


def _is_far_out(attempt: _Attempt) -> bool:
    X, y, weights = attempt.rows[:3]
    fitted = min(attempt.front(), key=_preference).fitted
    logs = noises.log_ratios(y, LeastSquares(fitted.form, X, y, weights).outputs(fitted.values))
    return bool(np.sqrt(np.mean(logs[weights > 0] ** 2)) > FIRST_ORDER)


def _is_exact(ranked: list[Entry], attempt: _Attempt) -> bool:
    _, y, weights = attempt.rows[:3]
    size = math.sqrt(np.average((y - np.average(y, weights=weights)) ** 2, weights=weights))
    return min(entry.error for entry in ranked) <= ROUNDING * size


def _is_a_clean_law(entry: Entry, rows: Observations) -> bool:
    """Whether a formula is exact, and not by giving some row a constant of its own."""
    X, y, weights = rows[:3]
    if entry.error > ROUNDING * y.std():
        return False
    if len(y) > SMALL_TABLE or not len(entry.fitted.values):
        return True
    jacobian = LeastSquares(entry.fitted.form, X, y, weights).jacobian(entry.fitted.values)
    return bool(leverages(jacobian).max() < diagnosis.OWN_CONSTANT)


def _references(ranked: list[Entry], rows: Observations) -> list[Fitted]:
    """The formulas to ask about the noise, the chosen one first.

    That one may have bent to an outlier, or served only the largest values. So simpler ones are
    asked too, and three that owe nothing to the search.
    """
    simpler = [e for e in ranked[2:] if e.fitted.capacity < ranked[0].fitted.capacity]
    count = REFERENCES if len(rows.y) <= SMALL_TABLE else 2
    asked = [entry.fitted for entry in (ranked[:2] + simpler)[:count]]
    # Refitted, a ridge model is shrunk no more.
    asked = [
        f._replace(capacity=max(f.capacity, len(f.values))) if f.shrunken else f for f in asked
    ]
    used = np.flatnonzero(np.ptp(rows.inputs, axis=0))
    if len(used) > FEW_COLUMNS:
        used = np.intersect1d(used, asked[0].reads)
    return asked + plain_laws(rows.X, rows.y, rows.columns, used)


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


def _finished(entry: Entry, rows: Observations, noise: Noise, names: list[str] | None) -> FrontRow:
    """A formula as the user gets it: in ordinary mathematics, with its errors and its digits."""
    X, y, weights = rows[:3]
    fitted = entry.fitted
    if not fitted.known:
        # An exact law may end where its rows do. Any other must have a value a little beyond them.
        kept = X[noise.factors > 0]
        is_exact = entry.error <= ROUNDING * y.std()
        box = (
            np.column_stack([kept.min(axis=0), kept.max(axis=0)]) if is_exact else widened_box(kept)
        )
        fitted = domain.in_ordinary_mathematics(fitted, box)
    tree = writing.with_plain_signs(fitted.tree)
    compared = tree if noise.scale == AS_MEASURED else trees.call("log", tree)
    return FrontRow(
        capacity=fitted.capacity,
        error=entry.error if noise.is_plain else rmse(tree, pack(X, y, weights)),
        bound=entry.bound,
        # By way of its text, so that it is the very formula that a saved model gives back.
        formula=Expression.parse(str(Expression(tree, names, False)), names, protected=False),
        weighted_error=entry.error,
        known=fitted.known,
        approximate=entry.approximate,
        blended=fitted.blended,
        digits=writing.digits_needed(compared, X, weights * noise.factors, entry.error),
        estimates=estimate(fitted, X, y, weights, noise, rows.known_errors),
    )
