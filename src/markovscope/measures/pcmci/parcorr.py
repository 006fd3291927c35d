"""tigramite's ParCorr test, with the data read once rather than once for every test.

A rotation of the samples changes no partial correlation. So the lagged data are reduced to
their triangular QR factor, which has as many rows as columns, and each test works on that.
Covariances would be quicker still, but they square the condition number, and are then wrong on
nearly deterministic dynamics such as CartPole's.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg.lapack import dgeqrf
from scipy.special import stdtr
from tigramite.independence_tests.independence_tests_base import CondIndTest

from markovscope.measures.pcmci.samples import unit_columns

Node = tuple[int, int]  # a variable and its lag, which tigramite counts as zero or less

# What is left of a unit column below this length is rounding error. Single-precision
# observations leave about 1e-7, which must still count.
_ROUNDING = 1e-11


class FactoredParCorr(CondIndTest):
    """Partial correlation with Student's t-test, on the columns of `Series.lagged`.

    It agrees with ParCorr but in one case. Where the conditions determine a variable exactly,
    ParCorr correlates rounding errors; this finds no link, and sets `met_exact_relation`.
    """

    measure = "par_corr"
    two_sided = True

    def __init__(self, lagged: np.ndarray, variables: int) -> None:
        super().__init__()
        self.met_exact_relation = False
        self._samples = len(lagged)
        factor = np.asarray(np.linalg.qr(unit_columns(lagged), mode="r"))
        self._columns = np.ascontiguousarray(factor.T)
        self._positions = {
            (int(position) % variables, -(int(position) // variables)): int(position)
            for position in np.flatnonzero(factor.any(axis=0))  # a constant column has no links
        }
        self._outcomes: dict[tuple[Node, Node, frozenset[Node]], tuple[float, float]] = {}

    def run_test(
        self,
        X: Sequence[Node],
        Y: Sequence[Node],
        Z: Sequence[Node],
        tau_max: int,
        alpha_or_thres: float,
    ) -> tuple[float, float, bool]:
        """The partial correlation of X and Y given Z, its p-value, and whether that is a link."""
        key = X[0], Y[0], frozenset(Z)
        outcome = self._outcomes.get(key)
        if outcome is None:
            outcome = self._outcomes[key] = self._test(X[0], Y[0], Z)
        return outcome[0], outcome[1], outcome[1] <= alpha_or_thres

    def get_model_selection_criterion(self, j: int, parents: Sequence[Node], tau_max: int) -> float:
        """Akaike's criterion, less a constant, for variable j regressed on `parents`."""
        if (j, 0) not in self._positions:
            return 0.0
        length = abs(self._residuals([(j, 0)], parents)[0][0, 0])
        return 2 * self._samples * math.log(max(length, _ROUNDING)) + 2 * len(parents)

    def get_dependence_measure(self, *arguments: Any, **options: Any) -> float:
        """Not offered: this test knows only the data it was built from."""
        raise NotImplementedError("Use run_test.")

    def _test(self, x: Node, y: Node, conditions: Sequence[Node]) -> tuple[float, float]:
        if x not in self._positions or y not in self._positions:
            return 0.0, 1.0
        corner, used = self._residuals([x, y], conditions)
        (x_length, _), (along_x, across_x) = corner.tolist()
        y_length = math.hypot(along_x, across_x)
        if min(abs(x_length), y_length) < _ROUNDING:
            self.met_exact_relation = True
            return 0.0, 1.0
        freedom = self._samples - used - 2
        t = abs(along_x / across_x) * math.sqrt(freedom) if across_x else math.inf
        return math.copysign(1, x_length) * along_x / y_length, 2 * float(stdtr(freedom, -t))

    def _residuals(self, targets: list[Node], conditions: Sequence[Node]) -> tuple[np.ndarray, int]:
        """What the conditions leave of the targets, and how many conditions count.

        The residuals are the rows of a lower triangle, in a basis of their own.
        """
        positions = self._positions
        chosen = [positions[node] for node in conditions if node in positions]
        used = len(chosen)
        chosen += [positions[node] for node in targets]
        while True:
            factor = dgeqrf(self._columns[chosen].T)[0].T  # numpy's `qr` spends longer on checks
            count = len(chosen) - len(targets)
            lengths = factor.diagonal()[:count].tolist()
            if min(map(abs, lengths), default=1) >= _ROUNDING:
                return factor[count:, count : len(chosen)], used
            # A condition that the earlier ones determine would remove an arbitrary direction.
            del chosen[next(i for i, length in enumerate(lengths) if abs(length) < _ROUNDING)]
