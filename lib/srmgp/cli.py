"""The `srmgp` command: arguments and messages. Imports are late, so that errors come quickly."""

import argparse
import io
import signal
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from srmgp import __version__


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # a column's name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(arguments.run(arguments) or 0)
    except (ValueError, OSError, RuntimeError) as error:
        print(f"srmgp: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            "\nsrmgp: interrupted. A study keeps its finished runs, and resumes.", file=sys.stderr
        )
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("srmgp", description="Generalisation in symbolic regression.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Any) -> argparse.ArgumentParser:
        text = run.__doc__
        added = commands.add_parser(
            run.__name__[1:], help=text, description=text, allow_abbrev=False
        )
        added.set_defaults(run=run)
        return added

    study, sweep, verify, init, fit, predict = map(
        command, (_study, _sweep, _verify, _init, _fit, _predict)
    )
    study.add_argument(
        "preset", nargs="?", default="quick", help="smoke, quick, paper or a YAML file"
    )
    study.add_argument("--only", action="append", default=[], metavar="NOTEBOOK", help="such as 04")
    sweep.add_argument("file", type=Path)
    for each in (study, sweep):
        each.add_argument("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"))
        each.add_argument("--out", metavar="DIR", help="default: a folder under outputs/")
        where = each.add_mutually_exclusive_group()
        where.add_argument("--jobs", type=int, metavar="N", help="default: all cores")
        where.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster")
    verify.add_argument("--store", type=Path, help="default: the published records")
    verify.add_argument("--seed", type=int, default=0, help="chooses the sample")
    verify.add_argument("--jobs", type=int, default=0, metavar="N")
    verify.add_argument("--offline", action="store_true", help="leave out LD50 and DLBCL")
    init.add_argument("dir", type=Path)
    predict.add_argument("model", type=Path)
    for each in (fit, predict):
        each.add_argument("table", type=Path, help="a CSV, TSV or xlsx file")
        each.add_argument("--sheet", default="", help="which sheet of a workbook")
        each.add_argument(
            "--decimal", default="", choices=[".", ","], metavar="MARK", help=". or ,"
        )
    fit.add_argument("--target", required=True, metavar="COLUMN")
    fit.add_argument("--ignore", action="append", default=[], metavar="COLUMN")
    fit.add_argument("--save", type=Path, metavar="MODEL.json")
    fit.add_argument("--functions", type=lambda text: text.split(","), help="such as add,mul,exp")
    fit.add_argument("--max-size", type=int, metavar="NODES")
    fit.add_argument("--max-time", type=float, metavar="SECONDS", help="for each of the searches")
    fit.add_argument("--folds", type=int, default=5, help="of the cross-validation; 0 skips it")
    fit.add_argument("--seed", type=int, default=0)
    return parser


def _overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    from srmgp.study.parameters import from_text

    flags = {name: getattr(arguments, name) for name in ("out", "jobs", "scheduler")}
    given = {name: value for name, value in flags.items() if value is not None}
    return {name: from_text(name, text) for name, text in arguments.p} | given


def _study(arguments: argparse.Namespace) -> None:
    """Run the notebooks, and write their figures, tables and an HTML report."""
    from srmgp.study import parameters

    values = parameters.preset(arguments.preset) | _overrides(arguments)
    values["out"] = values.get("out") or f"outputs/study-{Path(arguments.preset).stem}"
    parameters.check(values)
    from srmgp.study.notebooks import run_study

    print(f"The report is {run_study(values, arguments.only)}")


def _sweep(arguments: argparse.Namespace) -> None:
    """Run one notebook over a grid of parameters, and combine a table."""
    from srmgp.study.notebooks import sweep

    print(f"The combined table is {sweep(arguments.file, _overrides(arguments))}")


def _verify(arguments: argparse.Namespace) -> int:
    """Recompute a sample of the published records, and compare."""
    from srmgp.study.datasets import DataUnavailable
    from srmgp.study.study import PUBLISHED
    from srmgp.study.verify import verify

    try:
        results = list(
            verify(arguments.store or PUBLISHED, arguments.seed, arguments.jobs, arguments.offline)
        )
    except DataUnavailable as error:
        raise OSError(f"{str(error).splitlines()[0]} To verify the rest, add --offline") from None
    different = [(record, names) for record, names in results if names]
    for record, names in different:
        print(f"DIFFERENT in {', '.join(names)}: {record['task']}")
    print(f"{len(results) - len(different)} of {len(results)} recomputed records are identical")
    return 1 if different or not results else 0


def _init(arguments: argparse.Namespace) -> None:
    """Copy the notebooks and the parameter files to a folder."""
    from srmgp.study.notebooks import copy_out

    copy_out(arguments.dir)
    print(f"Copied. `srmgp study` in {arguments.dir} now runs these copies.")


def _fit(arguments: argparse.Namespace) -> None:
    """Find a formula for one column of a table."""
    from srmgp.regressor import assessment, tables
    from srmgp.regressor.estimator import SRMRegressor

    a = arguments
    X, y = tables.read_training(a.table, a.target, a.ignore, a.sheet, a.decimal)
    if a.save and (
        not a.save.parent.is_dir() or a.save.is_dir() or a.save.resolve() == a.table.resolve()
    ):
        raise ValueError(
            f"Cannot save to {a.save}: name a file in a folder that exists, not the table"
        )
    if a.folds:
        assessment.folds_of(X, y, a.folds)  # refuses before the work, not after it
    limits = {"functions": a.functions, "max_size": a.max_size, "max_time": a.max_time}
    model = SRMRegressor(**limits, random_state=a.seed, progress=sys.stderr.isatty()).fit(X, y)
    if a.save:
        model.save(a.save)
    print(f"{len(X)} rows; inputs: {', '.join(X.columns[:20])}{', ...' * (X.shape[1] > 20)}")
    print(f"\n{y.name} = {model.formula_}\n\n    size  capacity      error      bound  formula")
    for i, (h, error, bound, formula) in enumerate(model._rows):
        marks = f"{formula.size:5} {h:9.2f} {error:10.4g} {bound:10.4g}"
        print(f" {'*' if i == model.selected_ else ' '} {marks}  {formula.to_text(4)}")
    found = [
        f"{', '.join(X.columns[list(b.features)])} (p = {b.p_value:.2g})" for b in model.bundles_
    ]
    print(f"\nFeature bundles: {'; '.join(found) or 'none found'}", flush=True)
    if a.folds:
        print(f"\nRMSE on rows left out of the whole search ({a.folds} folds):")
        for name, error in assessment.errors(
            assessment.cross_validate(model, X, y, a.folds), y
        ).items():
            print(f"  {name:13} {error:.4g}")


def _predict(arguments: argparse.Namespace) -> None:
    """Apply a saved model to a table, and print each row's number and prediction."""
    from srmgp.regressor import tables
    from srmgp.regressor.estimator import SRMRegressor

    model = SRMRegressor.load(arguments.model)
    X = tables.read_inputs(arguments.table, model, arguments.sheet, arguments.decimal)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        predictions = model.predict(X if model.formula_.names else X.to_numpy())
    for warning in caught:
        print(f"srmgp: warning: {warning.message}", file=sys.stderr)
    print("row,prediction")
    for row, prediction in zip(X.index, predictions.tolist(), strict=True):
        print(f"{row},{prediction}")
