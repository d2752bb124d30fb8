"""SRMRegressor on SRBench (La Cava et al. 2021). docs/accuracy.md says where the protocol differs.

    python benchmarks/srbench.py DATA laws tables principles --out FOLDER

Each fit is appended to a CSV as it ends, so a stopped run resumes. With no part named, it only
summarises. To measure another version, put it first on PYTHONPATH and give it a `--label`.
"""

import argparse
import json
import signal
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sympy
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from srmgp import SRMRegressor

SEEDS = (23654, 15795, 860, 5390, 16850, 29910, 4426, 21962, 14423, 28020)  # as SRBench lists them
# Its published results on tables were made with six other seeds (docs/accuracy.md).
SPLITS = {"published": (*SEEDS[:4], 29802, 21575, 11964, 11284, 22118, 6265), "listed": SEEDS}
TRAINING_ROWS = 10_000
TEST_ROWS = 2_500
SYMPY_SECONDS = 5  # of processor time; a formula that sympy cannot decide by then is not a solution
HALVES = ("develop", "report")

Row = dict[str, Any]
Case = tuple[Row, Callable[[], Row]]  # what names a run, and how to make it


def rounded(formula: Any) -> Any:
    """SRBench's rounding: three decimals and three digits, and zero below 0.0001."""
    return formula.xreplace(
        {
            number: sympy.Float(round(number, 3), 3) if abs(number) >= 1e-4 else sympy.Integer(0)
            for number in formula.atoms(sympy.Float)
        }
    )


def is_solution(found: Any, law: Any, inputs: pd.DataFrame) -> bool:
    """SRBench's rule: once rounded, the two differ by a constant term or a constant factor."""
    symbols = [sympy.Symbol(name, positive=True) for name in inputs]

    def values(formula: Any) -> np.ndarray:
        function = sympy.lambdify(symbols, formula.xreplace(exact(formula)))
        return np.asarray(function(*inputs.to_numpy().T) + np.zeros(len(inputs)))

    def exact(formula: Any) -> dict[Any, Any]:
        return {number: sympy.Rational(str(number)) for number in formula.atoms(sympy.Float)}

    def unprotected(inside: Any) -> Any:
        """|a| is a, or -a, where a keeps one sign on all the rows."""
        signs = set(np.sign(values(inside)).tolist())
        return int(signs.pop()) * inside if len(signs) == 1 else sympy.Abs(inside)

    found = found.xreplace({sympy.Symbol(s.name, real=True): s for s in symbols})
    found = rounded(found.replace(sympy.Abs, unprotected))
    law = rounded(law)
    if not found.free_symbols:
        return False
    found = found.xreplace(exact(found))
    law = law.xreplace(exact(law))
    for gap, scale in ((found / law, values(found / law)), (found - law, values(law))):
        # Numbers refute at once what sympy would take minutes over. Only sympy can confirm.
        if np.ptp(values(gap)) <= 1e-8 * np.abs(scale).max() and _proved_constant(gap):
            return True
    return False


def _proved_constant(gap: Any) -> bool:
    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, SYMPY_SECONDS, 0.1)
    try:
        return bool(not sympy.simplify(gap).free_symbols or gap.is_constant())
    except TimeoutError:
        return False
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def sample(law: Any, noise: float, seed: int) -> tuple[pd.DataFrame, np.ndarray, Any]:
    """Uniform inputs, the target with noise on its training rows, and the law in sympy."""
    variables = pd.DataFrame(json.loads(law.variables))
    names = list(variables["name"])
    rng = np.random.default_rng([seed, *law.name.encode()])
    shape = (TRAINING_ROWS + TEST_ROWS, len(names))
    inputs = pd.DataFrame(rng.uniform(variables["low"], variables["high"], shape), columns=names)
    symbols = {name: sympy.Symbol(name, positive=True) for name in names}
    truth = sympy.parse_expr(law.formula, symbols | {"pi": sympy.Float(np.pi), "ln": sympy.log})
    y = sympy.lambdify(list(symbols.values()), truth)(*inputs.to_numpy().T)
    size = np.sqrt(np.mean(y[:TRAINING_ROWS] ** 2))
    y[:TRAINING_ROWS] += noise * size * rng.normal(size=TRAINING_ROWS)
    return inputs, y, truth


def fitted(X: Any, X_test: Any, y: Any, y_test: Any, **options: Any) -> tuple[SRMRegressor, Row]:
    start = time.process_time()
    model = SRMRegressor(**options).fit(X, y)
    seconds = time.process_time() - start
    formula = model.formula_
    r2 = r2_score(y_test, np.nan_to_num(model.predict(X_test)).clip(-1e100, 1e100))
    marks = {"r2": r2, "bound": model.bound_, "size": formula.size, "seconds": round(seconds, 2)}
    return model, marks


def run_law(law: Any, noise: float, seed: int, children: int) -> Row:
    inputs, y, truth = sample(law, noise, seed)
    split = train_test_split(inputs, y, train_size=TRAINING_ROWS, shuffle=False)
    model, marks = fitted(*split, random_state=seed, children=children)
    formula = model.formula_
    solved = marks["r2"] > 0.5 and is_solution(formula.to_sympy(False), truth, split[1])
    flagged = getattr(model, "approximate_", None)  # the first release has no such flag
    return marks | {"solved": solved, "formula": formula.to_text(5), "approximate": flagged}


def run_table(path: Path, seed: int) -> Row:
    table = pd.read_csv(path)
    y = table.pop("target")
    split = train_test_split(table, y, train_size=0.75, test_size=0.25, random_state=seed)
    return fitted(*split, random_state=seed)[1]


def run_principle(path: Path) -> Row:
    """These tables are tiny, so all their rows are fitted, and a reader judges the formula."""
    table = pd.read_csv(path)
    y = table.pop("target")
    model, marks = fitted(table, table, y, y)
    return {"rows": len(y)} | marks | {"formula": model.formula_.to_text(4)}


def law_cases(options: argparse.Namespace) -> Iterator[Case]:
    laws = pd.read_csv(options.data / "srbench" / "feynman.csv")
    laws["half"] = [HALVES[row % 2] for row in laws.index]
    laws = laws[laws["in_srbench"] & laws["half"].isin(options.halves)]
    laws = laws[laws.groupby("half").cumcount() % options.every == 0]
    for seed, children, noise in product(SEEDS[: options.trials], options.children, options.noise):
        for law in laws[laws["name"].str.contains(options.only)].itertuples():
            key = {"half": law.half, "law": law.name, "noise": noise, "seed": seed}
            yield key | {"children": children}, partial(run_law, law, noise, seed, children)


def table_cases(options: argparse.Namespace) -> Iterator[Case]:
    for seed in dict.fromkeys(s for seeds in SPLITS.values() for s in seeds[: options.splits]):
        for half in options.halves:
            for path in sorted((options.data / "srbench" / half).glob("*.csv")):
                key = {"half": half, "table": path.stem, "seed": seed}
                yield key, partial(run_table, path, seed)


def principle_cases(options: argparse.Namespace) -> Iterator[Case]:
    for path in sorted((options.data / "first-principles").glob("*.csv")):
        yield {"table": path.stem.removeprefix("first_principles_")}, partial(run_principle, path)


PARTS = {"laws": law_cases, "tables": table_cases, "principles": principle_cases}


def run_missing(cases: Iterator[Case], label: str, path: Path) -> None:
    done = pd.read_csv(path) if path.exists() else None
    for key, run in cases:
        named = {"version": label} | key
        if done is None or not (done[list(named)] == pd.Series(named)).all(axis=1).any():
            row = pd.DataFrame([named | run()], columns=None if done is None else done.columns)
            row.to_csv(path, mode="a", header=not path.exists(), index=False, float_format="%.6g")


def with_both_halves(runs: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([runs, runs.assign(half="both")])


def side_by_side(runs: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """The fits that every version has made."""
    return runs[runs.groupby(key)["version"].transform("nunique") == runs["version"].nunique()]


def summarise_laws(runs: pd.DataFrame) -> pd.DataFrame:
    groups = with_both_halves(runs).groupby(["children", "noise", "half", "version"])
    return groups.agg(
        fits=("solved", "size"),
        solved=("solved", "sum"),
        share=("solved", "mean"),
        median_seconds=("seconds", "median"),
    )


def summarise_tables(runs: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Each version is ranked on each table among the published methods, by median test R²."""
    runs = pd.concat(runs[runs["seed"].isin(SPLITS[name])].assign(seeds=name) for name in SPLITS)
    groups = runs.groupby(["seeds", "version", "half", "table"], as_index=False)
    ours = groups.agg(r2=("r2", "median"), seconds=("seconds", "median"), splits=("r2", "size"))
    rivals = published.groupby("dataset")["r2_test"]
    ours["rank"] = [
        1 + (rivals.get_group(row.table) > row.r2).sum() for row in ours.itertuples(index=False)
    ]
    return (
        with_both_halves(ours)
        .groupby(["seeds", "half", "version"])
        .agg(
            tables=("rank", "size"),
            splits=("splits", "min"),
            mean_rank=("rank", "mean"),
            median_r2=("r2", "median"),
            median_seconds=("seconds", "median"),
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds srbench/ and first-principles/")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--out", type=Path, default=Path("outputs/benchmarks"))
    parser.add_argument("--label", default="current", help="names the version in the results")
    parser.add_argument("--halves", nargs="+", choices=HALVES, default=HALVES)
    parser.add_argument("--noise", nargs="+", type=float, default=[0.0, 0.01, 0.1])
    parser.add_argument("--only", default="", help="a regular expression for the laws' names")
    parser.add_argument("--every", type=int, default=1, help="take each nth law of a half")
    parser.add_argument("--children", nargs="+", type=int, default=[SRMRegressor().children])
    parser.add_argument("--trials", type=int, default=1, help="seeds for each law, up to 10")
    parser.add_argument("--splits", type=int, default=len(SEEDS), help="of each table, up to 10")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}: choose from {', '.join(PARTS)}")

    options.out.mkdir(parents=True, exist_ok=True)
    x = np.linspace(1, 2, 200)
    SRMRegressor(children=1).fit(x[:, None], np.sin(x**3))  # compile before any timing
    for part in options.parts:
        run_missing(PARTS[part](options), options.label, options.out / f"srbench-{part}.csv")
    if (path := options.out / "srbench-laws.csv").exists():
        runs = pd.read_csv(path)
        print(summarise_laws(runs).round(3).to_string())
        shared = side_by_side(runs, ["law", "noise", "seed", "children"])
        if 0 < len(shared) < len(runs):
            print("\nOn the same fits:", summarise_laws(shared).round(3).to_string(), sep="\n")
    if (path := options.out / "srbench-tables.csv").exists():
        published = pd.read_csv(options.data / "srbench" / "published-tables.csv")
        runs = pd.read_csv(path)
        print(summarise_tables(runs, published).round(3).to_string())
        shared = side_by_side(runs, ["table", "seed"])
        if 0 < len(shared) < len(runs):
            print("\nOn the same splits:")
            print(summarise_tables(shared, published).round(3).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main()
