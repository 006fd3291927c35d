"""Which parts of the past supply a culprit's gain."""

from collections.abc import Callable

import numpy as np

from markovscope.data.additions import Term
from markovscope.data.summaries import Summary
from markovscope.measures.history_gain.comparison import Comparison
from markovscope.measures.history_gain.result import Source
from markovscope.measures.history_gain.stepwise import Stepwise

# A source with less of the gain than this is not worth naming.
_LEAST_SHARE = 0.02


class Attribution:
    """Shares a culprit's gain among the features that a state could hold, by regression.

    Attributes:
        gain: The gain over the longer horizon.
        needs: What each feature needs.
    """

    def __init__(self, culprit: Comparison) -> None:
        assert culprit.fit is not None
        features, residual = culprit.fit.features, culprit.present.residual
        features = features.take([i for i, needs in enumerate(features.needs) if needs])
        self.needs = [needs or frozenset() for needs in features.needs]
        self.gain = culprit.result.long_gain or culprit.result.gain
        values = features.values.astype(float)
        self._sums = values.T @ values, values.T @ residual
        self._squares, self._steps = float(np.sum(residual**2)), len(residual)
        self._lags = culprit.history.past.lags
        self.best = self.given(lambda term: True)
        self._whole = float(self.best.explained.sum()) or np.inf

    def given(self, holds: Callable[[Term], bool]) -> Stepwise:
        """The regression on the features whose terms a state holds."""
        regression = Stepwise(*self._sums)
        allowed = np.array([all(map(holds, needs)) for needs in self.needs], dtype=bool)
        regression.select(allowed, self._squares, self._steps)
        return regression

    def share(self, explained: float) -> float:
        """A sum of squares, as a share of what the whole past explains."""
        return explained / self._whole

    def missed(self, holds: Callable[[Term], bool]) -> float:
        """The share of the gain that a state leaves if it holds these terms."""
        return max(1 - self.share(self.given(holds).explained.sum()), 0.0)

    def missed_by_window(self) -> list[float]:
        """Entry i is the share that a window of i past steps leaves."""
        lags = {term[1] for needs in self.needs for term in needs if isinstance(term, tuple)}
        missed = [1.0]
        for window in range(1, self._lags + 1):

            def holds(term: Term, window: int = window) -> bool:
                return isinstance(term, tuple) and term[1] <= window

            missed.append(min(self.missed(holds), missed[-1]) if window in lags else missed[-1])
        return missed

    def sources(self, holds: Callable[[Term], bool] | None = None) -> tuple[Source, ...]:
        """Each term's share, in the order in which the regression took its features.

        Args:
            holds: The terms to share the gain among. By default, all.
        """
        regression = Stepwise(*self._sums)
        shares: dict[Term, float] = {}
        for column in (self.given(holds) if holds else self.best).chosen:
            share = self.share(float(regression.improvement()[column]))
            regression.add([column])
            for term in sorted(self.needs[column], key=str):
                shares[term] = shares.get(term, 0) + share / len(self.needs[column])
        return tuple(
            Source(term.variable, self._lags + 1, share, term)
            if isinstance(term, Summary)
            else Source(*term, share)
            for term, share in sorted(shares.items(), key=lambda item: -item[1])
            if share >= _LEAST_SHARE
        )
