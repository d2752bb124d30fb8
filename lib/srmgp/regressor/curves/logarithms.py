"""To a formula's logarithm and back, for fitting a target that scatters over decades."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from srmgp.gp import trees
from srmgp.gp.evaluate import pack
from srmgp.gp.expression import Expression
from srmgp.gp.trees import Tree
from srmgp.regressor.curves.forms import Fitted, Form
from srmgp.regressor.search.algebra import canonical
from srmgp.regressor.search.rewriting import without_logs


def logged(form: Form, sign: float) -> Form:
    """The form of log|y|, for a target of this sign."""
    template = form.template
    tree = trees.call("log", _signed(template.tree, sign))
    return replace(form, template=Expression(tree, template.names, protected=False))


def unlogged(fitted: Fitted, X: np.ndarray, y: np.ndarray, functions: Sequence[str]) -> Fitted:
    """The formula for y, from one for log|y|."""
    form = fitted.form
    sign = float(np.sign(np.median(y)))
    tree = form.template.tree
    if fitted.known:
        tree = tree[1:] if sign > 0 else tree[2:]
    elif form.by_group or fitted.shrunken:  # their constants must stay as they are
        tree = _signed(trees.call("exp", tree), sign)
    else:
        tree = canonical(trees.call("exp", fitted.tree), slope=sign)
        tree = next(islice(without_logs(tree, functions), 1, None), tree)  # with no power rounded
        form, values = Form.found(tree, pack(X, y, y**-2.0), form.columns, form.groups)
        return fitted._replace(form=form, values=values)
    template = Expression(tree, form.template.names, protected=not fitted.known)
    return fitted._replace(form=replace(form, template=template))


def _signed(tree: Tree, sign: float) -> Tree:
    return tree if sign > 0 else trees.call("neg", tree)
