"""SRMRegressor beside its rivals: python benchmarks/accuracy.py [FOLDER]. It resumes if stopped."""

import sys
import time
import warnings
from pathlib import Path

import laws
import numpy as np
import pandas as pd
import peers
from scipy.stats import gmean
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from srmgp import SRMRegressor

TOOLS = {
    "SRMRegressor": lambda seed, d: SRMRegressor(random_state=seed),
    "Operon": peers.operon_bic,
    "Gaussian process": peers.gaussian_process,
    "random forest": peers.random_forest,
    "ridge": peers.ridge,
}
GROUPS = {
    "noisy f1-f8": laws.PAPER,
    "noisy laws, development": list(laws.DEVELOPMENT),
    "noisy laws, kept aside": list(laws.KEPT_ASIDE),
    "real tables": laws.TABLES,
    "real tables, development": laws.SEEN_TABLES,
    "LD50": ["ld50"],
    "DLBCL": ["dlbcl"],
    "clean": ["f2", "f6", "f7", "f8"],
}
SEEDS = 10  # numbers 0 to 9; development used seeds from 1000


def trial(group: str, problem: str, tool: str, seed: int) -> dict[str, object]:
    if group.startswith(("noisy", "clean")):
        X, y, X_test, y_test = laws.law(problem, seed, 0.0 if group == "clean" else 0.1)
    else:
        X, y, X_test, y_test = laws.table(problem, seed)
    start = time.process_time()
    model = TOOLS[tool](seed, X.shape[1]).fit(X, y)
    seconds = time.process_time() - start
    # Operon's division is unprotected, and one mesh point at 0 should not cost it the whole run.
    predictions = np.asarray(model.predict(X_test), float)
    error = np.sqrt(
        np.mean((np.where(np.isfinite(predictions), predictions, y.mean()) - y_test) ** 2)
    )
    relative = error / np.sqrt(np.mean((y.mean() - y_test) ** 2))
    formula = model.formula_.to_text(4) if tool == "SRMRegressor" else ""
    return {"rmse": error, "relative": relative, "seconds": seconds, "formula": formula}


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """The geometric mean, over problems, of the median test RMSE over the mean predictor's."""
    runs = runs[runs["group"] != "clean"]
    middle = runs.pivot_table("relative", ["group", "problem"], "tool", "median", sort=False)[
        list(TOOLS)
    ]
    table = middle.groupby("group", sort=False).agg(gmean)
    by_tool = runs.groupby("tool")
    table.loc["runs twice as bad as the mean"] = by_tool["relative"].agg(lambda r: (r >= 2).sum())
    table.loc["runs"] = by_tool.size()
    table.loc["mean CPU seconds"] = by_tool["seconds"].mean()
    return table


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    path, key = folder / "accuracy-runs.csv", ["group", "problem", "tool", "seed"]
    done = set(pd.read_csv(path)[key].itertuples(index=False)) if path.exists() else set()
    wanted = [
        (group, problem, tool, seed)
        for group, problems in GROUPS.items()
        for problem in problems
        for tool in (["SRMRegressor"] if group == "clean" else TOOLS)
        for seed in range(SEEDS)
    ]
    SRMRegressor(children=1).fit(*laws.table("diabetes", 0)[:2])  # compile before any timing
    for case in tqdm([case for case in wanted if case not in done]):
        row = pd.DataFrame([dict(zip(key, case, strict=True)) | trial(*case)])
        row.to_csv(path, mode="a", header=not path.exists(), index=False, float_format="%.5g")
    runs = pd.read_csv(path)
    summarise(runs).to_csv(folder / "accuracy.csv", float_format="%.3g")
    print(summarise(runs).round(3).to_string())
    clean = runs[runs["group"] == "clean"]
    print(
        "\nClean laws recovered to 1e-6:",
        (clean["rmse"] < 1e-6).groupby(clean["problem"]).sum().to_dict(),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(Path(sys.argv[1] if len(sys.argv) > 1 else "outputs/benchmarks"))
