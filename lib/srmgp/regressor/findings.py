"""What a fit found, in the words and tables that the command, the report and the notebook share."""

import warnings
from typing import Any

import pandas as pd

from srmgp.regressor import assessment, writing
from srmgp.regressor.estimator import WildRowWarning
from srmgp.regressor.reading import Data

MAX_NAMES = 20  # inputs named in a sentence
_PATTERN = "Neighbouring rows miss on the same side, so part of that is misfit and not noise."


def fit(model: Any, data: Data) -> None:
    """Fit without the warning about wild rows, which `remarks` names as the file numbers them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", WildRowWarning)
        model.fit(data.X, data.y)


def form(model: Any, row: int | None = None) -> str:
    """`form_` as text, or the same for another row of the front."""
    row = model.selected_ if row is None else row
    parsed = model._rows[row].estimates.parse(model._columns, model.groups_)
    return str(model._shown(row, parsed.template))


def constants(model: Any) -> pd.DataFrame:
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


def front(model: Any) -> pd.DataFrame:
    """`front_`, with each formula rounded as far as its error allows."""
    return model.front_.assign(formula=[model.to_text(row) for row in model.front_.index])


def baselines(model: Any, predictions: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """The errors on hidden rows: as the verdict scores them, and as the RMSE if that differs."""
    scores = assessment.scores(model, predictions, y)
    if model.noise_ == "even" and not len(model.wild_rows_):
        return scores.to_frame()
    name = f"{scores.name} (wild rows apart)" if len(model.wild_rows_) else scores.name
    return pd.DataFrame({name: scores, "RMSE": assessment.errors(predictions, y)})


def remarks(model: Any, data: Data) -> list[str]:
    """What the reader should know beside the formula, a sentence or two for each matter."""
    names = ", ".join(data.X.columns[:MAX_NAMES]) + ", ..." * (data.X.shape[1] > MAX_NAMES)
    sentences = [
        f"{len(data.X)} rows; inputs: {names}",
        _noise(model),
        _PATTERN * model.approximate_,
        _wild_rows(model, data),
        _groups(model),
        rival(model),
    ]
    return [sentence for sentence in sentences if sentence]


def _noise(model: Any) -> str:
    scatter = model._estimates.scatter
    size = {
        "even": f"even, with a standard deviation of {scatter:.3g}",
        "relative": f"relative, about {100 * scatter:.3g}% of the value",
        "heavy": f"heavy-tailed, with a scale of {scatter:.3g}, so far rows count for less",
    }
    origin = "chosen from the data" if model.noise == "auto" else "as you asked"
    return f"Noise ({origin}): {size[model.noise_]}."


def blend(model: Any) -> str:
    """What stands in place of a blend's constants, whose errors would mean nothing."""
    bounds = model.front_["bound"].drop(model.selected_)
    plain = int(bounds.idxmin())
    return (
        "This is a blend: the mean of a formula and a ridge model. It is for predicting, so read "
        f"nothing into its terms. Its bound is {model.bound_:.4g}, against {bounds[plain]:.4g} "
        f"for the best row that is no blend, which predicts {model.to_text(plain)}. "
        "To get that row, with errors on its constants, fit again with --no-blend."
    )


def _wild_rows(model: Any, data: Data) -> str:
    wild = model.wild_rows_
    if not len(wild):
        return ""
    expected = assessment.quietly(model.predict, data.X.iloc[wild])
    rows = [
        f"{number} ({measured:.6g}, where the formula gives {value:.4g})"
        for (number, measured), value in zip(data.y.iloc[wild].items(), expected, strict=True)
    ]
    return (
        f"Left out as wild: {writing.rows_listed(rows)}. Check for a slip. "
        "To keep every row, ask for even noise."
    )


def _groups(model: Any) -> str:
    if not model.groups_:
        return ""
    differing = model._estimates.by_group
    start = f"Groups by {model.groups_.column} ({len(model.groups_.labels)})"
    if not differing:
        return f"{start}: no constant clearly differs between them, so they share all."
    return f"{start}: each has its own {' and '.join(differing)}."


def rival(model: Any) -> str:
    """Is there anything better than the user's form?"""
    if model.form is None:
        return ""
    bounds = model.front_["bound"]
    best = assessment.best_find(model)
    ours = model.front_["source"].eq("form").idxmax()
    side = "lower" if bounds[best] < bounds[ours] else "no lower"
    text = form(model, best) if model.groups_ else model.to_text(best)
    return (
        f"The search's best is {text}. Its bound is {side} than your form's "
        f"({bounds[best]:.4g} against {bounds[ours]:.4g})."
    )
