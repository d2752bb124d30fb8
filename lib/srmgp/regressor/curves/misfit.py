"""Whether what looks like outliers, or like another kind of noise, is the formula's own fault."""

import math
from functools import cache

import numpy as np
from scipy import stats
from scipy.spatial import KDTree

from srmgp.regressor.curves import noise as noises
from srmgp.regressor.curves.hypotheses import CLEAR, MAX_OUTLIERS, Hypothesis, in_the_tails
from srmgp.regressor.curves.smoother import Smoother

OVERWHELMING = 1.0  # nats a row...
LARGEST_SHARE = 0.35  # ...without which relative noise above this is not believed
NOISE_LEFT = 0.7  # a smoother leaves more than this share of residuals that are mostly noise
SMOOTHED_ROWS = 240  # of a longer table: a third of them the worst, and the rest spread evenly
ALIKE = 0.4  # a neighbour that has this share of a row's residual errs with it
EDGE = 0.02  # a row is at the edge if at most this share of the others lies beyond it
BEND = 2.0  # at the edge, a law may bend away by this many times what it changes nearby


class MisfitCheck:
    """Tells noise from a misfit of the formula: a misfit can be predicted from the other rows."""

    def __init__(self, X: np.ndarray, y: np.ndarray, plain: Hypothesis) -> None:
        self.X = X
        self.y = y
        self.plain = plain
        self._smoothed = np.argsort(-np.abs(plain.residuals), kind="stable")
        if len(y) > SMOOTHED_ROWS:
            worst = SMOOTHED_ROWS // 3
            rest = np.linspace(worst, len(y) - 1, SMOOTHED_ROWS - worst).astype(int)
            self._smoothed = self._smoothed[np.r_[:worst, rest]]
        self._smoother = cache(lambda reads: Smoother(X[self._smoothed][:, reads]))
        # By their ranks, so that one far row does not squash the others.
        self._places = cache(lambda reads: KDTree(stats.rankdata(X[:, reads], axis=0)))

    def is_credible(self, claim: Hypothesis) -> bool:
        """Whether to believe a hypothesis that is cheaper than the plain one."""
        rows = len(self.y)
        gain = self.plain.cost - claim.cost
        is_a_clean_law = self.plain.spread == 0 and not self.plain.served.any()
        if is_a_clean_law or not self.has_lone_outliers(claim):
            return False
        if claim.spread == 0 or self._is_gross(claim):
            return True
        is_wide = claim.noise.kind == "relative" and claim.spread > LARGEST_SHARE
        if is_wide and gain < OVERWHELMING * rows:
            return False
        # A long formula may be an approximation, whose residuals are of its own making.
        if claim.excess and (gain < CLEAR * claim.excess or not self._stand_out(claim)):
            return False
        if not self.leaves_only_noise(claim):
            return False
        return gain > -rows * math.log(min(1.0, self._left_by_smoothing(self.plain, power=2)))

    def leaves_only_noise(self, claim: Hypothesis) -> bool:
        return self._left_by_smoothing(claim, power=1) > NOISE_LEFT

    def has_lone_outliers(self, claim: Hypothesis) -> bool:
        """Whether most of the rows that it calls far out are no part of a bend in the law."""
        far = self._far(claim)
        if not (far.any() and claim.reads):
            return True
        worst = np.argsort(-np.abs(claim.residuals * far), kind="stable")[: min(100, far.sum())]
        in_a_bend = [self._errs_with_others(claim, i) or self._bends(claim, i, ~far) for i in worst]
        return bool(np.mean(in_a_bend) < 1 / 2)

    def _far(self, claim: Hypothesis) -> np.ndarray:
        """Whether each row is one of its outliers, or lies in its heavy tails."""
        if claim.noise.kind == "heavy" != self.plain.noise.kind:
            return in_the_tails(claim.residuals)
        return np.asarray(claim.noise.factors == 0)

    def _stand_out(self, claim: Hypothesis) -> bool:
        """Whether its outliers, and most far rows, miss by more than the target changes nearby."""
        far = self._far(claim)
        scale = noises.scale_of(claim.noise.kind, self.y)
        misses = np.abs(scale.of(self.y) - scale.of(claim.outputs))

        def stands_out(row: int) -> bool:
            nearby = self._nearby(claim, row, ~far)
            return bool(len(nearby) and misses[row] > np.ptp(scale.of(nearby)))

        tails = list(map(stands_out, np.flatnonzero(far)[:100]))
        return all(map(stands_out, claim.noise.outliers)) and 2 * sum(tails) >= len(tails)

    def _nearby(self, claim: Hypothesis, row: int, kept: np.ndarray) -> np.ndarray:
        """The target in the three nearest rows that are kept."""
        neighbours = self._nearest(claim, row)
        return np.asarray(self.y[neighbours[kept[neighbours]][:3]])

    def _errs_with_others(self, claim: Hypothesis, row: int) -> bool:
        """Along one input, either neighbour will do. In several, a bend has more rows round it."""
        needed = min(2, len(claim.reads))
        neighbours = self._nearest(claim, row)[: 2 * needed]
        alike = claim.residuals[neighbours] / claim.residuals[row] > ALIKE
        return bool(np.sum(alike | claim.served[neighbours]) >= needed)

    def _bends(self, claim: Hypothesis, row: int, kept: np.ndarray) -> bool:
        """Whether the row lies at the edge of the others, and where their law might yet turn."""
        if not self._is_at_the_edge(claim, row, kept):
            return False
        nearby = self._nearby(claim, row, kept)
        if not len(nearby):
            return True
        ends = np.append(nearby, claim.outputs[row])
        room = BEND * np.ptp(nearby)
        return bool(np.nanmin(ends) - room <= self.y[row] <= np.nanmax(ends) + room)

    def _is_at_the_edge(self, claim: Hypothesis, row: int, kept: np.ndarray) -> bool:
        places = np.column_stack([self.X[:, claim.reads], claim.outputs])
        above = np.mean(places[kept] >= places[row], axis=0)
        below = np.mean(places[kept] <= places[row], axis=0)
        return bool(min(above.min(), below.min()) <= EDGE)

    def _is_gross(self, claim: Hypothesis) -> bool:
        """Whether each outlier lies among the others, and misses by more than their whole range."""
        kept = claim.noise.factors > 0
        if claim.noise.kind != "even" or kept.all():
            return False
        if any(self._is_at_the_edge(claim, row, kept) for row in claim.noise.outliers):
            return False
        return bool(np.abs(self.y - claim.outputs)[~kept].min() > np.ptp(self.y[kept]))

    def _nearest(self, claim: Hypothesis, row: int) -> np.ndarray:
        """The nearest other rows, enough for some to be no outliers."""
        places = self._places(claim.reads)
        found = places.query(places.data[row], min(len(self.y), 2 * MAX_OUTLIERS))[1]
        return np.asarray(found[found != row])

    def _left_by_smoothing(self, hypothesis: Hypothesis, power: int) -> float:
        """The share of the residuals, by the norm of this `power`, that no other row foretells."""
        kept = hypothesis.noise.factors[self._smoothed] > 0
        residuals = np.where(kept, hypothesis.residuals[self._smoothed], 0.0)
        left = self._smoother(hypothesis.reads).left_out(residuals)[kept]
        return float(np.linalg.norm(left, power) / np.linalg.norm(residuals, power))
