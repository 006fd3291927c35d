"""What a learner is given about each step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import orth

from markovscope.measures.history_gain.variables import Variable, standardise

# Columns that are correlated beyond this, as stacked frames are, matter through their difference.
_NEAR_COPY = 0.9
# A difference below this share of a column's variance is the rounding of float32.
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Inputs:
    """The inputs of some steps, in each form that a learner may want.

    Attributes:
        numbers: (steps, columns), standardised. Categories are indicators or their projection.
        codes: (steps, discrete variables), as 0, 1, 2, ...
        recorded: (steps, continuous variables), in their own units.
    """

    numbers: np.ndarray
    codes: np.ndarray
    recorded: np.ndarray

    @staticmethod
    def of(variables: Sequence[Variable], rows: np.ndarray) -> "Inputs":
        """The values of some variables at some rows."""

        def stack(columns: list[np.ndarray], dtype: type) -> np.ndarray:
            return np.column_stack([np.empty((len(rows), 0), dtype), *(c[rows] for c in columns)])

        levels = stack([variable.level for variable in variables], np.float32)
        return Inputs(
            np.hstack([levels, _differences(levels)]),
            stack([v.codes for v in variables if v.codes is not None], int),
            stack([v.values for v in variables if not v.categorical], float),
        )

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def basis(self) -> np.ndarray:
        """Orthonormal columns that span a constant and the numbers."""
        design = np.column_stack([np.ones(len(self)), self.numbers])
        return np.asarray(orth(design, rcond=np.sqrt(ROUNDING)), dtype=np.float32)

    def join(self, other: "Inputs") -> "Inputs":
        """These inputs and some more, for the same steps."""
        return Inputs(
            np.hstack([self.numbers, other.numbers]),
            np.hstack([self.codes, other.codes]),
            np.hstack([self.recorded, other.recorded]),
        )

    def with_numbers(self, numbers: np.ndarray) -> "Inputs":
        """These inputs and some more columns of numbers."""
        return replace(self, numbers=np.hstack([self.numbers, numbers], dtype=np.float32))


def cells(codes: np.ndarray) -> np.ndarray:
    """Number the distinct rows of a matrix of codes from 0."""
    joint = np.zeros(len(codes), dtype=np.int64)
    for column in codes.T:
        joint = joint * (column.max() + 1) + column
        if joint.max() < len(joint):  # counting is several times as fast as sorting
            joint = np.cumsum(np.bincount(joint) > 0)[joint] - 1
        else:
            joint = np.unique(joint, return_inverse=True)[1]
    return joint


def _differences(levels: np.ndarray) -> np.ndarray:
    """For each near copy of an earlier column, what that column leaves unexplained of it."""
    columns = standardise(levels).astype(float)
    if columns.shape[1] < 2:
        return levels[:, :0]
    correlations = np.tril(columns.T @ columns / len(columns), -1)
    nearest = np.abs(correlations).argmax(axis=1)
    slopes = correlations[np.arange(len(nearest)), nearest]
    left = columns - slopes * columns[:, nearest]
    return standardise(left[:, (np.abs(slopes) > _NEAR_COPY) & (left.var(axis=0) > ROUNDING)])
