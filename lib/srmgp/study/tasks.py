"""The units of work. A task describes itself in full, and the same task gives the same record."""

import hashlib
import json
import math
import time
from dataclasses import asdict, astuple, dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from srmgp.bundles import scenarios
from srmgp.bundles.detection import find_bundles
from srmgp.bundles.simulator import Search, simulate
from srmgp.gp import evaluate, trees
from srmgp.gp.expression import Expression, tree_of
from srmgp.risk.methods import evolve, measure_vc
from srmgp.risk.settings import Settings
from srmgp.study import problems
from srmgp.study.datasets import SOURCES
from srmgp.study.store import Record

ROWS = 300  # for training on a sum or a product
CHECKPOINTS = (0, 1, 2, 5, 10, 20, 50, 100, 200, 300, 400, 499)  # generations kept of a search


class Task:
    VERSION: ClassVar[int]  # raise it with any change that alters this kind's records

    def compute(self, table: np.ndarray | None) -> Record:
        raise NotImplementedError

    @property
    def dataset(self) -> str | None:
        """The real data set whose table `compute` must be handed."""
        return None

    def describe(self) -> dict[str, Any]:
        fields = asdict(self)  # type: ignore[call-overload]
        return {"kind": type(self).__name__, "version": self.VERSION, **fields}

    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.describe(), sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Run(Task):
    """One run of the first paper. Test error and h are found afterwards, outside the search."""

    VERSION = 1
    problem: str
    method: str
    seed: int
    settings: Settings

    @property
    def dataset(self) -> str | None:
        return self.problem if self.problem in SOURCES else None

    def compute(self, table: np.ndarray | None) -> Record:
        p, s = problems.build(self.problem, self.seed, table), self.settings
        start = time.thread_time()
        result = evolve(p.X_train, p.y_train, self.method, self.seed, **asdict(s))
        seconds = time.thread_time() - start

        train, test = evaluate.pack(p.X_train, p.y_train), evaluate.pack(p.X_test, p.y_test)
        design = "optimised" if self.method == "gpopsrm" else "uniform"

        @cache
        def score(model: Expression) -> tuple[float, float]:
            h = measure_vc(
                model, design, self.seed, trainer=s.trainer, coefficients=s.coefficients
            ).h
            return evaluate.rmse(tree_of(model), test), h

        scores = [score(best.model) for best in result.history]
        mean = trees.constant(math.fsum(p.y_train) / len(p.y_train))
        return {
            "history": {
                "train": [best.train_rmse for best in result.history],
                "test": [error for error, _ in scores],
                "size": [best.model.size for best in result.history],
                "h": [h for _, h in scores],
            },
            "formula": str(result.model),
            "mean_train": evaluate.rmse(mean, train),
            "mean_test": evaluate.rmse(mean, test),
            "n_train": len(p.y_train),
            "n_test": len(p.y_test),
            "n_features": p.X_train.shape[1],
            "seconds": seconds,
        }


@dataclass(frozen=True)
class Cover(Task):
    """One run of the second paper's simulation."""

    VERSION = 1
    search: Search
    seed: int

    def compute(self, table: np.ndarray | None) -> Record:
        start = time.thread_time()
        outcome = simulate(self.search, self.seed)
        kept = [g for g in CHECKPOINTS if g < len(outcome.history)]
        return {
            "evaluations": outcome.evaluations,
            "found": outcome.found,
            "history": {
                "generation": kept,
                "size": [outcome.history[g].size for g in kept],
                "present": [outcome.history[g].present for g in kept],
            },
            "seconds": time.thread_time() - start,
        }


@dataclass(frozen=True)
class Solve(Task):
    """Real GP on the sum or product of some features: does it cover them, and does it solve it?"""

    VERSION = 1
    target: str
    n_features: int
    bundle_size: int
    method: str
    seed: int
    settings: Settings

    def compute(self, table: np.ndarray | None) -> Record:
        p = problems.bundle_problem(self.target, self.n_features, self.bundle_size, ROWS, self.seed)
        start = time.thread_time()
        model = evolve(p.X_train, p.y_train, self.method, self.seed, **asdict(self.settings)).model
        return {
            "covered": set(p.features) <= set(trees.columns(tree_of(model)).tolist()),
            "solved": p.is_solved_by(model),
            "size": model.size,
            "seconds": time.thread_time() - start,
        }


@dataclass(frozen=True)
class Detect(Task):
    """`find_bundles` on a made-up table whose bundles are known."""

    VERSION = 1
    scenario: str
    n_features: int
    bundle_size: int
    rows: int
    noise: float
    seed: int

    def compute(self, table: np.ndarray | None) -> Record:
        X, y, truth = scenarios.make(*astuple(self))
        start = time.thread_time()
        found = [bundle.features for bundle in find_bundles(X, y, self.seed)]
        wrong = any(features not in truth for features in found)
        return {
            "right": found == truth,
            "false_claim": wrong,
            "seconds": time.thread_time() - start,
        }


@dataclass(frozen=True)
class Recover(Task):
    """`SRMRegressor` on the very table that `Solve` gives GP."""

    VERSION = 1
    n_features: int
    bundle_size: int
    seed: int

    def compute(self, table: np.ndarray | None) -> Record:
        from srmgp.regressor.estimator import SRMRegressor

        p = problems.bundle_problem("product", self.n_features, self.bundle_size, ROWS, self.seed)
        start = time.thread_time()
        formula = SRMRegressor(random_state=self.seed).fit(p.X_train, p.y_train).formula_
        exact = str(formula) == "*".join(f"x{j + 1}" for j in p.features)
        return {"solved": exact, "seconds": time.thread_time() - start}


def rebuild(description: dict[str, Any]) -> Task:
    """The task that a record describes."""
    kinds = {kind.__name__: kind for kind in Task.__subclasses__()}
    fields = dict(description)
    name, version = fields.pop("kind"), fields.pop("version")
    if name not in kinds or version != kinds[name].VERSION:
        raise ValueError(f"This srmgp cannot compute version {version} of a {name} task")
    for key, nested in (("settings", Settings), ("search", Search)):
        if key in fields:
            fields[key] = nested(**fields[key])
    return kinds[name](**fields)


def perform(description: dict[str, Any], table: np.ndarray | None) -> Record:
    """What a worker runs. A worker with another version of the algorithm refuses."""
    warm_up(description["kind"])
    return {"task": description, **rebuild(description).compute(table)}


@cache
def warm_up(kind: str) -> None:
    """Compile or load the kernels, so that no record's time includes that."""
    if kind == "Cover":
        for arm in ("sampling", "gp", "gep"):
            simulate(Search(9, 9, 1, arm, population=2, generations=2))
    elif kind == "Detect":
        Detect("product", 3, 2, 60, 0.0, 0).compute(None)
    elif kind == "Recover":
        Recover(3, 2, 0).compute(None)
    else:
        for method in ("bgp", "gpsrm"):
            Run("f4", method, 0, Settings(population=4, generations=2)).compute(None)
