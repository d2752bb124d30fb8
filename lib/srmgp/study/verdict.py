"""Both papers' claims, each judged by a fixed rule from this study's runs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from srmgp.risk.vc import TRAINERS
from srmgp.study import analysis, experiments, multiverse, papers
from srmgp.study.analysis import in_words, tally
from srmgp.study.bundles.claims import claims as bundle_claims
from srmgp.study.statistics import ENOUGH_RUNS, LEVEL, compare, medians, signed_rank
from srmgp.study.study import Study

REPRODUCED = 0.8  # the share of a claim that we must find, for this grade and the next
PARTLY = 0.3
TIGHT = 1.5  # a bound is tight if it holds, and is at most this many times the test error
DEAR = 10  # the paper puts SRM's cost above this many times GP's


class Claim(NamedTuple):
    text: str
    found: float  # the share of it that we find; NaN if the runs cannot say
    evidence: str
    other_readings: str = ""


def verdict(study: Study, readings: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each claim. With `multiverse.effects` as `readings`, their range is given too."""
    runs = experiments.replication(study)
    srm = [
        *_comparisons(study, runs, readings),
        *_overfitting(runs),
        *_models(study, runs, readings),
        _tightness(runs),
        _cost(runs),
    ]
    if study.runs < ENOUGH_RUNS:
        srm = [_withheld(claim.text, study.runs) for claim in srm]
    claims = {
        "SRM": [*srm, _designs(study)],
        "Bundles": [Claim(*claim) for claim in bundle_claims(study)],
    }
    rows = [
        (paper, claim.text, grade(claim.found), claim.evidence, claim.other_readings)
        for paper, each in claims.items()
        for claim in each
    ]
    return pd.DataFrame(rows, columns=["paper", "claim", "verdict", "evidence", "other readings"])


def grade(found: float) -> str:
    if math.isnan(found):
        return "not tested"
    return (
        "reproduced" if found >= REPRODUCED else "partly" if found >= PARTLY else "not reproduced"
    )


def _withheld(text: str, runs: int) -> Claim:
    return Claim(text, math.nan, f"It takes {ENOUGH_RUNS} runs of each kind, and there are {runs}")


def _comparisons(
    study: Study, runs: pd.DataFrame, readings: pd.DataFrame | None
) -> Iterator[Claim]:
    """Our wins net of losses, over the paper's. Its tests are uncorrected, and so are these."""
    best = analysis.table_iv(analysis.best_of_run(runs))
    last = analysis.table_iv(runs)
    for a, b, split in (
        ("GPOPSRM", "GP", "test"),
        ("GPSRM", "GP", "test"),
        ("GPOPSRM", "BGP", "test"),
        ("GPOPSRM", "GPSRM", "test"),
        ("GP", "GPOPSRM", "train"),
    ):
        claimed = tally(best, a, b, split, "paper")[0]
        ours = tally(best, a, b, split, "sign")
        strict = tally(best, a, b, split, "sign_paired_holm")
        ending = tally(last, a, b, split, "sign")
        others = (
            f"With the last generation's model, better on {ending[0]} and worse on {ending[2]} "
            f"({grade(_net_share(ending, claimed))})"
        )
        if readings is not None and split == "train":
            others += f". {multiverse.span(readings, 'looser fit')}"
        elif readings is not None and b == "GP":
            others += f". {_generalising(readings, a, len(study.laws))}"
        verb = "generalises" if split == "test" else "fits the training data"
        yield Claim(
            f"{a} {verb} better than {b}",
            _net_share(ours, claimed),
            f"{in_words(ours).capitalize()}; paired and corrected, better on {strict[0]} "
            f"and worse on {strict[2]}. Paper: better on {claimed}",
            others,
        )


def _net_share(counts: tuple[int, int, int], claimed: int) -> float:
    wins, _, losses = counts
    return (wins - losses) / claimed if claimed else math.nan


def _generalising(readings: pd.DataFrame, method: str, laws: int) -> str:
    """The range of a method's result against GP. The paper has it win on every law."""
    own = readings[readings["method"] == method]
    net = (own["wins"] - own["losses"]) / laws
    grades = " to ".join(dict.fromkeys([grade(net.min()), grade(net.max())]))
    highest = own.loc[own["A12"].idxmax(), "reading"]
    return (
        f"Over {net.count()} readings, with {own['runs'].max()} runs on each of {laws} laws, "
        f"better on {multiverse.extent(own['wins'])} and worse on "
        f"{multiverse.extent(own['losses'])} ({grades}). Its chance of beating GP is "
        f"{multiverse.extent(own['A12'], 2)}. It does best with: {highest}"
    )


def _overfitting(runs: pd.DataFrame) -> Iterator[Claim]:
    overfits = analysis.overfitting(experiments.by_generation(runs))["overfits"].unstack()
    gp = overfits["GP"].sum()
    cured = (overfits["GP"] & ~overfits["GPOPSRM"]).sum()
    yield Claim(
        "Plain GP overfits as it evolves",
        gp / (papers.OVERFITTED * len(overfits)),
        f"Its median test error gives back over {analysis.GIVEN_BACK:.0%} of its fall on {gp} of "
        f"{len(overfits)} problems. Paper: {papers.OVERFITTED:.0%} of them overfit",
    )
    yield Claim(
        "Under SRM the test error stops rising",
        cured / gp if gp else math.nan,
        f"It stops on {cured} of those {gp}" if gp else "GP's does not rise either",
    )


def _models(study: Study, runs: pd.DataFrame, readings: pd.DataFrame | None) -> Iterator[Claim]:
    # The h that a model was selected on flatters it, so GPOPSRM's are measured afresh. That needs
    # the formula, which a record has for the last generation.
    fresh = analysis.remeasured(runs[runs["method"] == "GPOPSRM"], study.trainer)
    fair = runs.assign(h=fresh.combine_first(runs["h"]))
    yield _lower("SRM's models have a lower VC dimension", fair, "h")
    smaller = _lower("SRM's models are smaller", analysis.best_of_run(runs), "size")
    others = "" if readings is None else multiverse.span(readings, "smaller")
    yield smaller._replace(other_readings=others)


def _lower(text: str, runs: pd.DataFrame, column: str) -> Claim:
    counts = tally(compare(runs, [("GPOPSRM", "GP")], [column]), "GPOPSRM", "GP", column)
    middle = runs.groupby("method")[column].median()
    return Claim(
        text,
        _net_share(counts, sum(counts)),
        f"Significantly lower on {counts[0]} of {sum(counts)} problems; "
        f"median {middle['GPOPSRM']:.3g} against GP's {middle['GP']:.3g}",
    )


def _tightness(runs: pd.DataFrame) -> Claim:
    def shares(reported: pd.DataFrame) -> tuple[float, float]:
        final = analysis.with_bound(reported[reported["method"] == "GPOPSRM"])
        room = final["bound"] / final["test"]
        return (room >= 1).mean(), room.between(1, TIGHT).mean()

    holds, tight = shares(analysis.best_of_run(runs))
    ending = shares(runs)[1]
    return Claim(
        "The bound is tight",
        tight,
        f"It holds in {holds:.0%} of runs, and within a factor of {TIGHT} in {tight:.0%}",
        f"With the last generation's model, {ending:.0%} ({grade(ending)})",
    )


def _cost(runs: pd.DataFrame) -> Claim:
    seconds = medians(runs, "seconds")
    cost = seconds["GPSRM"] / seconds["GP"]
    return Claim(
        "SRM usually costs over ten times as much as GP",
        (cost > DEAR).mean(),
        f"GPSRM takes {cost.min():.0f} to {cost.max():.0f} times GP's median time",
    )


def _designs(study: Study) -> Claim:
    """It is found if the optimised design's misses on linear models are significantly smaller."""
    text = "The optimised design measures h more accurately"
    if study.calibration_runs < ENOUGH_RUNS:
        return _withheld(text, study.calibration_runs)
    measured = analysis.calibration(study.calibration_runs, study.seed)
    error = analysis.accuracy(measured)["error"]
    found = {}
    evidence = {}
    for trainer, own in measured.groupby("trainer"):
        squares = own.assign(
            seed=own.groupby(["design", "true h"]).cumcount(), miss=(own["ratio"] - 1) ** 2
        ).pivot_table("miss", "seed", "design")
        p, lower = signed_rank(squares["optimised"] - squares["uniform"])
        is_significant = p < LEVEL / len(TRAINERS)
        found[trainer] = float(is_significant and lower > 0.5)
        evidence[trainer] = (
            f"With the {trainer} trainer it is off by {error[trainer, 'optimised']:.1%} on linear "
            f"models, and the uniform design by {error[trainer, 'uniform']:.1%} "
            f"({'a significant difference' if is_significant else 'no difference was found'})"
        )
    return Claim(text, found[study.trainer], evidence.pop(study.trainer), *evidence.values())
