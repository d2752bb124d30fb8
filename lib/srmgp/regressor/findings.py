"""What a fit found, in the words and tables that the command, the report and the notebook share."""

import math
import warnings

import numpy as np
import pandas as pd
from scipy import stats

from srmgp.regressor import assessment, writing
from srmgp.regressor.curves.forms import names_in
from srmgp.regressor.estimator import SRMRegressor, WildRowWarning
from srmgp.regressor.reading import Measurements
from srmgp.regressor.result import Regression

MAX_NAMES = 20  # inputs named in a sentence
ALTERNATIVES = 3
READABLE = 30  # nodes. A longer formula is offered only beside one that is as long
SAME_FIT = 1e-4  # a share by which two fits of one curve may differ in their errors
UNLIKELY = 0.01  # a χ² that chance would pass this rarely, on either side, is remarked on
_PATTERN = "Neighbouring rows miss on the same side, so part of that is misfit and not noise."


def fit(model: SRMRegressor, data: Measurements) -> None:
    """Fit without the warning about outliers, which `remarks` names as the file numbers them."""
    for name in names_in(model.form or ""):
        if name in data.left_out:
            raise ValueError(f"The form reads {name!r}, but that column is not among the inputs")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", WildRowWarning)
        model.fit(data.X, data.y, sigma=data.sigma)


def form(model: SRMRegressor) -> str:
    """`form_` as text."""
    return model.form_.to_text(model.result_.digits)


def constants(model: SRMRegressor) -> pd.DataFrame:
    """`constants_` as text, with the digits that each error warrants."""
    rows = {
        name: {
            "value ± error": writing.with_error(row["value"], row["error"]),
            "95% interval": writing.as_range(row["low"], row["high"], row["error"]),
            "note": row["note"],
        }
        for name, row in model.constants_.iterrows()
    }
    table = pd.DataFrame.from_dict(rows, orient="index")
    return table if model.constants_["note"].any() else table.drop(columns="note", errors="ignore")


def front(model: SRMRegressor) -> pd.DataFrame:
    """`front_`, with each formula rounded as far as its error allows."""
    return model.front_.assign(formula=[model.to_text(row) for row in model.front_.index])


def alternatives(model: SRMRegressor) -> pd.DataFrame:
    """The selected row of the front and the few with the lowest bounds, as text, by row number.

    The error is the one that the bound multiplies.
    """
    result = model.result_
    longest = max(READABLE, result.row.formula.size)
    readable = [k for k, row in enumerate(result.front) if row.known or row.formula.size <= longest]
    readable.sort(
        key=lambda k: (k != result.selected, not result.front[k].known, result.front[k].bound)
    )
    rows = {}
    for number in sorted(readable[: 1 + ALTERNATIVES]):
        row = result.front[number]
        notes = ["selected"] * (number == result.selected) + ["your form"] * row.known
        rows[number] = {
            "error": f"{row.weighted_error or row.error:.4g}",
            "bound": f"{row.bound:.4g}",
            "formula": result.at(number).text + f"  ({', '.join(notes)})" * bool(notes),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(columns="row")


def baselines(model: SRMRegressor, predictions: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """The errors on held-out rows: as the verdict scores them, and as the RMSE if that differs."""
    scores = assessment.scores(model.result_, predictions, y)
    name = f"{scores.name} (outliers apart)" if len(model.wild_rows_) else scores.name
    return pd.DataFrame({"RMSE": assessment.errors(predictions, y)} | {name: scores}).iloc[:, ::-1]


def remarks(model: SRMRegressor, data: Measurements) -> list[str]:
    """What the reader should know beside the formula, a sentence or two for each matter."""
    names = ", ".join(data.X.columns[:MAX_NAMES]) + ", ..." * (data.X.shape[1] > MAX_NAMES)
    bundles = [
        f"{', '.join(data.X.columns[list(bundle.features)])} (p = {bundle.p_value:.2g})"
        for bundle in model.bundles_
    ]
    sentences = [
        f"{len(data.X)} rows; inputs: {names}",
        _noise(model) if data.sigma is None else _known_errors(model, str(data.sigma.name)),
        _PATTERN * model.approximate_,
        _outliers(model, data),
        _groups(model.result_),
        f"Feature bundles: {'; '.join(bundles)}" * bool(bundles),
        rival(model),
    ]
    return [sentence for sentence in sentences if sentence]


def _noise(model: SRMRegressor) -> str:
    scatter = model.result_.estimates.scatter
    share = f"about {100 * scatter:.3g}% of the value"
    if scatter > 1:
        share = f"by a factor of about {np.exp(scatter):.3g} either way"
    size = {
        "even": f"even, with a standard deviation of {scatter:.3g}",
        "counts": f"like that of counts, with a variance of {scatter**2:.3g} times the value",
        "relative": f"relative, {share}",
        "heavy": f"heavy-tailed, with a scale of {scatter:.3g}, so far rows count for less",
    }
    origin = "chosen from the data" if model.noise == "auto" else "as you asked"
    return f"Noise ({origin}): {size[model.noise_]}."


def _known_errors(model: SRMRegressor, column: str) -> str:
    start = f"The error bars follow from the known errors in {column}."
    if (reduced := model.reduced_chi_squared_) is None:
        return start
    freedom = model.result_.estimates.freedom
    sentence = (
        f"{start} The reduced chi-squared is {reduced:.3g}, on {freedom:.0f} degrees of freedom"
    )
    chance = stats.chi2.sf(reduced * freedom, freedom)
    if chance < UNLIKELY:
        return f"{sentence}: the formula misses something, or the errors are larger than stated."
    return sentence + (": the errors are smaller than stated." if chance > 1 - UNLIKELY else ".")


def blend(model: SRMRegressor) -> str:
    """What stands in place of a blend's constants, whose errors would mean nothing."""
    bounds = model.front_["bound"].drop(model.selected_)
    plain = int(bounds.idxmin())
    return (
        "This is a blend: the mean of a formula and a ridge model. It is for predicting, so read "
        f"nothing into its terms. Its bound is {model.bound_:.4g}, against {bounds[plain]:.4g} "
        f"for the best row that is no blend, which predicts {model.to_text(plain)}. "
        f"To get that row, with errors on its constants, use --select {plain} (in a notebook, "
        f"front_row={plain})."
    )


def _outliers(model: SRMRegressor, data: Measurements) -> str:
    places = model.wild_rows_
    if not len(places):
        return ""
    expected = assessment.quietly(model.predict, data.X.iloc[places])
    rows = [
        f"{number} ({measured:.6g}, where the formula gives {value:.4g})"
        for (number, measured), value in zip(data.y.iloc[places].items(), expected, strict=True)
    ]
    what = "outliers" if len(rows) > 1 else "an outlier"
    return (
        f"Left out as {what}: {writing.rows_listed(rows)}. "
        "Check for a slip. To keep every row, use --noise even (in a notebook, "
        'noise_model="even").'
    )


def _groups(result: Regression) -> str:
    if not result.groups:
        return ""
    differing = result.estimates.by_group
    start = f"Groups by {result.groups.column} ({len(result.groups.labels)})"
    if not differing:
        return f"{start}: no constant clearly differs between them, so they share all."
    return f"{start}: each has its own {' and '.join(differing)}."


def rival(model: SRMRegressor) -> str:
    """Is there anything better than the user's form?"""
    ours = next((row for row in model.result_.front if row.known), None)
    if ours is None:
        return ""
    best = model.result_.at(model.result_.best_find)
    text = best.form.template.to_text(best.digits) if best.groups else best.text
    if math.isclose(best.row.error, ours.error, rel_tol=SAME_FIT):
        return f"The search's best is {text}, which fits just as your form does."
    side = "lower" if best.row.bound < ours.bound else "no lower"
    return (
        f"The search's best is {text}. Its bound is {side} than your form's "
        f"({best.row.bound:.4g} against {ours.bound:.4g})."
    )
