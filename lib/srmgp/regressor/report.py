"""One page on a fit, as an HTML file that needs nothing beside it."""

import base64
import io
import warnings
from collections.abc import Callable
from html import escape
from typing import Any

import pandas as pd

from srmgp import __version__
from srmgp.regressor import assessment, figures, findings, mathml
from srmgp.regressor.reading import Data

FIGURE_SIZE = (4.6, 3.2)  # inches
DOTS_PER_INCH = 150
NEIGHBOURS = 3  # rows of the front shown on each side of the selected one

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 60rem; margin: 1rem auto;
  padding: 0 1rem; overflow-wrap: anywhere; print-color-adjust: exact }
h1, h2 { font-size: 1.05em; margin: 1em 0 .3em }
p, ul { margin: .4em 0 }
math { font-size: 1.35em; margin: .4em 0 }
img { width: 100% }
table { border-collapse: collapse; overflow-wrap: normal; font-variant-numeric: tabular-nums }
th, td { padding: .15em .9em .15em 0; text-align: left; border-bottom: 1px solid #ddd }
tbody th { font-weight: normal; white-space: nowrap }
.verdict { font-size: 1.1em; padding: .6em .9em; border-left: 5px solid #D55E00;
  background: #fdf0e7 }
.trust { border-color: #009E73; background: #e8f6f1 }
.tie, .bettered, .approximate, .untested { border-color: #E69F00; background: #fdf6e3 }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(19rem, 1fr)); gap: 0 2rem }
.wide { overflow-x: auto; overflow-y: hidden }
.small { font-size: .85em; color: #555 }
@page { margin: 12mm }
@media print { body { font-size: 10px; margin: 0 } img { width: 85% } }
"""


def page(model: Any, data: Data, predictions: pd.DataFrame | None) -> str:
    """The report on a fitted model. `predictions` are those of `cross_validate`, if it was run."""
    X, y = data.X, data.y
    target = str(y.name)
    verdict = assessment.verdict(model, predictions, y)
    latex = model._shown(model.selected_, model.formula_, latex=True)
    remarks = [*findings.remarks(model, data), *data.notices]
    fit = _image(lambda ax: figures.fit(model, X, y, ax), "The rows, the formula and its band")
    residuals = _image(lambda ax: figures.residuals(model, X, y, ax), "Each row's residual")
    front = _image(model.plot_front, "The training error and the bound against capacity")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>A formula for {escape(target)}</title>
<style>{_STYLE}</style>
<p class="verdict {verdict.grade}">{escape(verdict.sentence)}</p>
<h1>The formula for {escape(target)}</h1>
<div class="wide">{mathml.equation(target, model.form_)}</div>
<p><code>{escape(target)} = {escape(model.to_text())}</code></p>
<div class="pair">
<section><h2>Its constants</h2>{_constants(model)}</section>
<section><h2>The data</h2><ul>{"".join(f"<li>{escape(r)}</li>" for r in remarks)}</ul></section>
<section><h2>The fit</h2>{fit}</section>
<section><h2>The residuals, which should show no pattern</h2>{residuals}</section>
<section><h2>The front: what else was on offer</h2>{front}</section>
<section><h2>The baselines</h2>{_baselines(model, predictions, y)}</section>
</div>
<h2>The formulas on each side of it</h2>
{_neighbours(model)}
<p class="small">LaTeX: <code>{escape(latex)}</code><br>
Roots, logarithms and real powers are of the absolute value.
Made by srmgp {__version__}, with the seed {escape(str(model.random_state))}.</p>
</html>
"""


def _table(table: pd.DataFrame, index: bool = True) -> str:
    markup = table.to_html(index=index, border=0, float_format="{:.4g}".format)
    return f'<div class="wide">{markup}</div>'


def _constants(model: Any) -> str:
    if model.blended_:
        return f"<p>{escape(findings.blend(model))}</p>"
    if model.constants_.empty:
        return "<p>It has none.</p>"
    caveat = "These are standard errors. They take the form as right, and the rows as independent."
    if not model._rows[model.selected_].known:
        caveat += " This form was chosen on the same rows, so the true errors may be larger."
    return f'{_table(findings.constants(model))}<p class="small">{caveat}</p>'


def _baselines(model: Any, predictions: pd.DataFrame | None, y: pd.Series) -> str:
    if predictions is None:
        return "<p>There was no cross-validation.</p>"
    return (
        f'{_table(findings.baselines(model, predictions, y))}<p class="small">Each row was '
        "predicted by a fit that had not seen it. The whole search was repeated for that, so "
        "these are the errors of the method, whose formula may differ from fold to fold.</p>"
    )


def _neighbours(model: Any) -> str:
    front = findings.front(model).drop(columns="source", errors="ignore")
    front.insert(0, "", ["selected" if row == model.selected_ else "" for row in front.index])
    first = max(0, model.selected_ - NEIGHBOURS)
    return _table(front.iloc[first : model.selected_ + NEIGHBOURS + 1], index=False)


def _image(draw: Callable[[Any], object], alt: str) -> str:
    from matplotlib.figure import Figure

    figure = Figure(FIGURE_SIZE, layout="constrained")
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in another script is whole in the text
        draw(figure.subplots())
        figure.savefig(picture, format="png", dpi=DOTS_PER_INCH)
    source = base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="{escape(alt)}" src="data:image/png;base64,{source}">'
