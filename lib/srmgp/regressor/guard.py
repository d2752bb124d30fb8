"""The check against poles: a formula must be bounded wherever its inputs may plausibly go."""

import math

import numpy as np

from srmgp.gp.primitives import CONSTANT, VARIABLE, interval
from srmgp.gp.trees import Tree, second
from srmgp.jit import kernel


def widened_box(X: np.ndarray) -> np.ndarray:
    """Each column's (low, high), widened by 10% a side. A column of one sign keeps that sign."""
    low, high = X.min(axis=0), X.max(axis=0)
    margin = 0.1 * (high - low)
    return np.column_stack(
        [
            np.where(low >= 0, np.maximum(low - margin, low / 2), low - margin),
            np.where(high <= 0, np.minimum(high + margin, high / 2), high + margin),
        ]
    )


@kernel
def is_bounded(tree: Tree, box: np.ndarray) -> bool:
    """Whether interval arithmetic proves every node finite on the box."""
    low, high = np.empty(len(tree)), np.empty(len(tree))
    for k in range(len(tree) - 1, -1, -1):
        node = tree[k]
        if node.op == CONSTANT:
            a = b = node.value
        elif node.op == VARIABLE:
            a, b = node.value * box[node.column, 0], node.value * box[node.column, 1]
        else:
            j = second(tree, k)
            a, b = interval(node.op, ((low[k + 1], high[k + 1]), (low[j], high[j])))
        if not (abs(a) < math.inf and abs(b) < math.inf):
            return False
        low[k], high[k] = min(a, b), max(a, b)
    return True
