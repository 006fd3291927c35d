"""Least squares by one column after another, on sums of products alone."""

from collections.abc import Iterable

import numpy as np

# A column of which less than this is left is, in float32, a copy of the chosen ones.
_COLLINEAR = 1e-5


class Stepwise:
    """A regression that columns enter one at a time, each adding a row to a Cholesky factor.

    Args:
        gram: (columns, columns): the sums of the columns' products.
        moments: (columns, outcomes): the sums of their products with the outcomes.

    Attributes:
        explained: The sum of squares of each outcome that the chosen columns explain.
    """

    def __init__(self, gram: np.ndarray, moments: np.ndarray) -> None:
        self._gram, self.moments = gram, moments.copy()
        self._factor, self._left = np.empty((0, len(gram))), np.diag(gram).copy()
        self._least = _COLLINEAR * np.diag(gram) + np.finfo(np.float32).tiny
        self.chosen: list[int] = []
        self.explained = np.zeros(moments.shape[1])

    def improvement(self) -> np.ndarray:
        """How much more each column would explain, summed over the outcomes."""
        left = self._left
        return np.asarray(
            np.sum(self.moments**2, axis=1) / np.where(left > self._least, left, np.inf)
        )

    def joint_improvement(self, columns: list[int]) -> np.ndarray:
        """How much more of each outcome these columns would explain together."""
        spanned = self._factor[:, columns].T @ self._factor[:, columns]
        gram = self._gram[np.ix_(columns, columns)] - spanned + np.diag(self._least[columns])
        moments = self.moments[columns]
        return np.asarray(np.sum(moments * np.linalg.solve(gram, moments), axis=0))

    def add(self, columns: Iterable[int]) -> None:
        """Let columns enter, unless the chosen ones span them."""
        for column in columns:
            if self._left[column] > self._least[column]:
                length = np.sqrt(self._left[column])
                row = (self._gram[column] - self._factor[:, column] @ self._factor) / length
                along = self.moments[column] / length
                self._factor = np.vstack([self._factor, row])
                self._left -= row**2
                self.moments -= np.outer(row, along)
                self.explained += along**2
                self.chosen.append(column)

    def select(self, allowed: np.ndarray, squares: float, steps: int, most: int = 30) -> None:
        """Add the best column while it passes the risk inflation criterion.

        Args:
            allowed: True for the columns that may enter.
            squares: The outcomes' total sum of squares.
            steps: How many steps the sums run over.
            most: How many columns may be chosen.
        """
        penalty = (2 * np.log(len(allowed) + 1) + self.moments.shape[1]) / self.moments.shape[1]
        while len(self.chosen) < most:
            improvement = self.improvement() * allowed
            noise = max(squares - self.explained.sum(), squares / 100) / steps
            if improvement.max(initial=0) <= penalty * noise:
                break
            self.add([int(improvement.argmax())])
