import numpy as np
import pandas as pd
import pytest

from srmgp.study import analysis, papers, statistics


def test_a12_counts_pairs_and_halves_ties():
    assert statistics.a12([1, 2, np.inf], [2, 3, np.inf])[0] == (3 + 2.5 + 0.5) / 9


def test_the_intervals_cover_the_truth_95_times_in_100():
    rng, hits = np.random.default_rng(0), []
    for _ in range(400):
        _, low, high = statistics.a12(rng.normal(size=40), rng.normal(size=40))
        band = statistics.median_band(pd.Series(rng.normal(size=40)))
        waits = rng.geometric(1 / 1000, 50)
        wait = statistics.waiting_time(
            pd.DataFrame({"evaluations": waits.clip(0, 700), "found": waits <= 700})
        )
        hits.append([low < 0.5 < high, band[0] < 0 < band[1], wait["low"] < 1000 < wait["high"]])
    assert np.mean(hits, axis=0) == pytest.approx([0.955] * 3, abs=0.03)


def test_censored_runs_count_their_budget():
    runs = pd.DataFrame({"evaluations": [10, 100, 100], "found": [True, False, False]})
    assert statistics.waiting_time(runs)["mean"] == 210
    assert statistics.waiting_time(runs[1:])[["mean", "rate"]].tolist() == [np.inf, 0]


def test_signs_follow_table_iv_and_holm_corrects_them():
    errors = {"A": np.arange(20.0), "B": np.arange(20.0) + 50, "C": np.arange(20.0) - 4.5}
    runs = pd.concat(
        pd.DataFrame({"problem": "p", "method": m, "test": e}) for m, e in errors.items()
    )
    cells = statistics.compare(runs, [("A", "B"), ("A", "C"), ("A", "A"), ("B", "A")], ["test"])
    assert cells["sign"].tolist() == ["-", "+", "=", "+"]
    assert cells["sign_holm"].tolist() == ["-", "=", "=", "+"]
    assert analysis.tally(cells, "C", "A", by="sign") == (1, 0, 0)


def test_the_transcribed_table_matches_the_papers_own_counts():
    better = papers.table_iv().query("a == 'GPOPSRM' and split == 'test' and paper == '-'")
    assert better.groupby("b").size().to_dict() == {"GP": 10, "BGP": 6, "GPSRM": 4}


@pytest.mark.parametrize(("wait", "agrees"), [(24, True), (240, False)])
def test_agreement_with_table_ii(wait, agrees):
    runs = pd.DataFrame({"features": 10, "bundle": 5, "evaluations": [wait] * 50, "found": True})
    assert analysis.agrees_with_table_ii(runs).tolist() == [agrees]
