"""Formulas to start from: sparse sums of simple terms, power laws, and shrunken models.

Evolution is slow to find what linear algebra finds at once. The inputs here are already scaled.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, combinations_with_replacement

import numpy as np

from srmgp.gp import notation, trees
from srmgp.gp.evaluate import predict, to_blocks
from srmgp.gp.primitives import CODES
from srmgp.gp.trees import Tree
from srmgp.regressor.guard import is_bounded


def _rounded(value: float) -> float:
    """Drop the digits in which linear algebra libraries differ, lest they steer a search."""
    return float(f"{value:.7g}")


def _values(terms: Sequence[Tree], X: np.ndarray) -> np.ndarray:
    packed = to_blocks(X)
    return np.column_stack([predict(term, packed).ravel()[: len(X)] for term in terms])


def _sizes(y: np.ndarray) -> np.ndarray | None:
    """|y| as a share of its largest, if y has one sign and stays clear of 0."""
    size = np.abs(y) / np.abs(y).max()
    return None if y.min() <= 0 <= y.max() or size.min() < 1e-30 else size


def multiply(factors: Sequence[Tree]) -> Tree:
    return reduce(lambda a, b: trees.call("mul", a, b), factors)


def weighted_sum(terms: Sequence[Tree], coefficients: Sequence[float] | np.ndarray) -> Tree:
    """Each coefficient goes on its term's first leaf if that is a plain factor, to save nodes."""
    parts = []
    for term, c in zip(terms, coefficients, strict=True):
        k = int(np.argmax(term["op"] < 0))
        if all(op in (CODES["mul"], CODES["div"]) for op in term["op"][:k]):
            parts.append(term.copy())
            parts[-1]["value"][k] *= _rounded(c)
        else:
            parts.append(trees.call("mul", trees.constant(_rounded(c)), term))
    return reduce(lambda a, b: trees.call("add", a, b), parts)


def simple_terms(d: int, functions: Sequence[str], box: np.ndarray) -> list[Tree]:
    """Low powers and functions of each input, and products and ratios of the first few."""
    x, few = [trees.variable(j) for j in range(d)], range(min(d, 8))
    terms = [trees.call(f, v) for f in ("square", "sqrt", "log") if f in functions for v in x]
    if "mul" in functions:
        terms += [multiply(pair) for pair in combinations(x[:12], 2)]
        for degree in (3, 4) if d <= 4 else ():
            for group in combinations_with_replacement(few, degree):
                terms.append(
                    multiply([notation.power(x[j], group.count(j)) for j in sorted(set(group))])
                )
    if "div" in functions:
        terms += [trees.call("div", trees.constant(1), v) for v in x]
        terms += [trees.call("div", x[i], x[j]) for i in few for j in few if i != j]
    return x + [term for term in terms if is_bounded(term, box)]


def sparse_sums(
    terms: Sequence[Tree], X: np.ndarray, y: np.ndarray, w: np.ndarray, most: int = 12
) -> Iterator[tuple[Tree, float]]:
    """Add terms greedily, then drop them one by one; yield each sum, and its intercept."""
    A, root = _values(terms, X), np.sqrt(w)
    means = w @ A
    A, target = (A - means) * root[:, None], (y - w @ y) * root
    sizes = np.linalg.norm(A, axis=0)
    A = A / np.where(sizes > 0, sizes, 1)

    def solve(chosen: list[int]) -> tuple[np.ndarray, float]:
        coefficients = np.linalg.lstsq(A[:, chosen], target)[0]
        return coefficients / sizes[chosen], float(
            np.sum((A[:, chosen] @ coefficients - target) ** 2)
        )

    chosen = forward_selection(A, target, min(most, len(y) // 2))
    subsets = [chosen[:k] for k in range(1, len(chosen))]
    while chosen:
        subsets.append(chosen)
        smaller = [[j for j in chosen if j != out] for out in reversed(chosen)]
        chosen = min(smaller, key=lambda s: round(solve(s)[1], 12))
    for subset in sorted({tuple(sorted(subset)) for subset in subsets}):
        coefficients = solve(list(subset))[0]
        intercept = _rounded(w @ y - means[list(subset)] @ coefficients)
        yield weighted_sum([terms[j] for j in subset], coefficients), intercept


def linked_sums(
    terms: Sequence[Tree], X: np.ndarray, y: np.ndarray, w: np.ndarray, functions: Sequence[str]
) -> Iterator[Tree]:
    """For a target of one sign: 1 / (a sum), exp(a sum) and sqrt(a sum), as in a GLM."""
    if (size := _sizes(y)) is None:
        return
    # The weights undo, to first order, what each transformation does to the errors.
    links = {
        "div": (1 / size, size**4),
        "exp": (np.log(size), size**2),
        "sqrt": (size**2, 1 / (size + 0.1) ** 2),
    }
    for name in sorted(links.keys() & functions):
        target, weights = links[name]
        for body, intercept in sparse_sums(terms, X, target, w * weights / (w @ weights), 4):
            inside = body if name == "exp" else trees.call("add", body, trees.constant(intercept))
            yield trees.call(name, *([trees.constant(1)] if name == "div" else []), inside)


def forward_selection(A: np.ndarray, y: np.ndarray, count: int) -> list[int]:
    """Add the column that helps most, given the earlier ones. All are centred, of length 1."""
    left, along = np.einsum("ij,ij->j", A, A), y @ A
    chosen, basis = list[int](), np.empty((len(y), 0))
    for _ in range(count):
        gain = np.round(along**2 / np.where(left > 1e-9, left, np.inf) / (y @ y), 12)
        if not gain.max() > 0:
            break
        chosen.append(int(gain.argmax()))
        direction = A[:, chosen[-1]] - basis @ (basis.T @ A[:, chosen[-1]])
        direction /= np.linalg.norm(direction)
        basis, overlap = np.column_stack([basis, direction]), direction @ A
        left, along = left - overlap**2, along - overlap * (direction @ y)
    return chosen


def power_laws(X: np.ndarray, y: np.ndarray, functions: Sequence[str]) -> Iterator[Tree]:
    """Regress log |y| on log |x|, and round the exponents to whole numbers, then to halves."""
    usable = np.flatnonzero((X != 0).all(axis=0))
    if not (y != 0).all() or len(y) < len(usable) + 3 or not {"mul", "div"} <= set(functions):
        return
    logs = np.column_stack([np.log(np.abs(X[:, usable])), np.ones(len(y))])
    weights = np.sqrt(np.abs(y))  # small values are mostly noise
    exponents = np.linalg.lstsq(logs * weights[:, None], np.log(np.abs(y)) * weights)[0][:-1]
    for unit in (2, 1) if "sqrt" in functions else (2,):
        tree = trees.constant(1)
        for j, halves in zip(usable, unit * np.rint(exponents.clip(-8, 8) * 2 / unit), strict=True):
            x, (whole, half) = trees.variable(int(j)), divmod(int(abs(halves)), 2)
            if whole:
                tree = trees.call("mul" if halves > 0 else "div", tree, notation.power(x, whole))
            if half:
                tree = trees.call("mul" if halves > 0 else "div", tree, trees.call("sqrt", x))
        yield tree


def ridge_path(
    terms: Sequence[Tree], X: np.ndarray, y: np.ndarray, w: np.ndarray
) -> Iterator[tuple[Tree, float]]:
    """Sums of all the terms, shrunk more and more, each with its effective dimension."""
    A = _values(terms, X)
    mean, root = w @ A, np.sqrt(w)
    spread = np.where(np.ptp(A, axis=0) > 0, np.sqrt(w @ (A - mean) ** 2), np.inf)
    U, s, Vt = np.linalg.svd((A - mean) / spread * root[:, None], full_matrices=False)
    for ridge in np.geomspace(1e-3, 10, 9):
        slopes = Vt.T @ (s / (s**2 + ridge) * (U.T @ ((y - w @ y) * root))) / spread
        dimension = 1 + np.sum(s**2 / (s**2 + ridge))
        coefficients = [w @ y - mean @ slopes, *slopes]
        yield weighted_sum([trees.constant(1), *terms], coefficients), _rounded(dimension)


def power_path(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> Iterator[tuple[Tree, float]]:
    """Ridge on a log scale: c * x1**a * x2**b ..., with the exponents shrunk more and more.

    An input that is not always positive enters as exp(a * x). The target must have one sign.
    """
    if (size := _sizes(y)) is None:
        return
    x = map(trees.variable, range(X.shape[1]))
    terms = [trees.call("log", v) if low > 0 else v for v, low in zip(x, X.min(0), strict=True)]
    for exponent, dimension in ridge_path(terms, X, np.log(size), w * size / (w @ size)):
        law = trees.call("exp", exponent)
        if 0 < (f := _values([law], X)[:, 0]).max() < 1e100:
            yield weighted_sum([law], [w @ (f * y) / (w @ f**2)]), dimension
