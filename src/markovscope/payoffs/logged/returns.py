"""Returns in a log, and in simulators of its two halves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from markovscope.data.trajectories import Trajectories
from markovscope.intervals import Interval
from markovscope.payoffs.logged.dynamics import Act, Dynamics
from markovscope.payoffs.logged.transitions import Transitions
from markovscope.payoffs.result import PayoffVerdict, WorthTrying

HORIZON = 100
_LONGEST_EPISODE = 200
_FEWEST_EPISODES = 20


@dataclass(frozen=True)
class Stretches:
    """The stretches of a log whose rewards add up to a return.

    Attributes:
        starts: True for each row that begins one.
        ended: True for each step after which nothing more is earned.
        returns: For each row, the sum of the rewards from it on, or NaN if the log cuts it short.
    """

    horizon: int
    whole_episodes: bool
    starts: np.ndarray
    ended: np.ndarray
    returns: np.ndarray

    @staticmethod
    def of(log: Trajectories, horizon: int | None) -> "Stretches":
        """Whole episodes if they are many and short, or else `horizon` steps from every step."""
        ended = np.zeros(len(log), dtype=bool) if log.terminated is None else log.terminated
        longest = int(_episode_lengths(log).max())
        known = log.terminated is not None or not early_ends(log).any()
        whole = known and has_short_episodes(log, horizon)
        horizon = longest if whole else min(horizon or HORIZON, longest)
        rewards = np.where(log.finals, np.nan, log.column(log.reward_name))
        returns = rewards
        for _ in range(horizon - 1):
            returns = rewards + np.where(ended, 0, log.adjacent(returns, ahead=True))
        return Stretches(horizon, whole, log.starts if whole else ~log.finals, ended, returns)


def has_short_episodes(log: Trajectories, horizon: int | None) -> bool:
    """Whether the episodes are so many and so short that a return is the sum over one."""
    longest = _episode_lengths(log).max()
    return bool(log.episodes >= _FEWEST_EPISODES and longest <= (horizon or _LONGEST_EPISODE))


def early_ends(log: Trajectories) -> np.ndarray:
    """True on the last step of each episode that is shorter than the longest.

    The log's final episode is left out, as the recording may have stopped in it.
    """
    steps, episode = np.flatnonzero(~log.finals), np.cumsum(log.starts) - 1
    last = steps[np.diff(episode[steps], append=log.episodes - 1) > 0]
    lengths = _episode_lengths(log)
    return np.isin(np.arange(len(log)), last[lengths[episode[last]] < lengths.max()])


def _episode_lengths(log: Trajectories) -> np.ndarray:
    return np.bincount(np.cumsum(log.starts)[~log.finals] - 1, minlength=log.episodes)


def logged_return(returns: np.ndarray, blocks: np.ndarray) -> Interval:
    """The mean of some returns, with an interval that allows for dependence within blocks."""
    _, block = np.unique(blocks, return_inverse=True)
    mean, count = float(returns.mean()), block.max() + 1
    if count < 2:
        return Interval(mean)
    deviations = np.bincount(block, returns - mean) / len(returns)
    half = float(stdtrit(count - 1, 0.975) * np.sqrt(deviations @ deviations * count / (count - 1)))
    return Interval(mean, mean - half, mean + half)


def simulated_returns(
    dynamics: Dynamics, policies: Mapping[str, Act], starts: Transitions, horizon: int, seed: int
) -> dict[str, float]:
    """Each policy's mean return from the same starts."""
    totals = {}
    for name, policy in policies.items():
        steps = dynamics.roll_out(starts, policy, horizon, np.random.default_rng(seed))
        totals[name] = sum(step.reward.sum() for _, step in steps) / len(starts)
    return totals


def cross_fitted(values: np.ndarray | Sequence[Sequence[float]]) -> Interval:
    """From (halves, the half's own simulator and then its bootstrap copies), a mean and interval.

    The halves also differ in the policies found. Where they disagree more than the bootstrap
    explains, their disagreement sets the width.

    >>> [round(end, 1) for end in cross_fitted([[1, 0.9, 1.1, 1], [3, 2.9, 3.1, 3]])]
    [2.0, -0.8, 4.8]
    """
    values = np.asarray(values)
    own, copies = values[:, 0], values[:, 1:]
    variance = max(copies.var(axis=1, ddof=1).mean(), own.var(ddof=1)) / len(own)
    half = float(stdtrit(copies.size - len(own), 0.975) * np.sqrt(variance))
    return Interval(float(own.mean()), float(own.mean()) - half, float(own.mean()) + half)


@dataclass(frozen=True)
class Estimates:
    """The policies' simulated returns, and what follows from them.

    Attributes:
        returns: For `logged`, `random`, `as_is` and `history`, what `cross_fitted` takes.
        own: The return that the log's own policy really earned.
    """

    returns: Mapping[str, np.ndarray]
    own: Interval
    floor: float

    def of(self, arm: str) -> Interval:
        """An arm's return. Its interval is widened by the simulator's visible error."""
        mean, low, high = cross_fitted(self.returns[arm])
        return Interval(mean, low - self._error, high + self._error)

    @property
    def gain(self) -> Interval:
        """What history adds."""
        return cross_fitted(self._gain)

    @property
    def share(self) -> float:
        """That gain, as a share of the best policy's return above random choices."""
        return self.gain.estimate / cross_fitted(self._span).estimate

    @property
    def lead(self) -> Interval:
        """What the best policy adds to the log's own."""
        return cross_fitted(self._best - self.returns["logged"])

    @property
    def learned(self) -> bool:
        """Whether the best policy surely beats random choices."""
        return cross_fitted(self._span).low > 0

    @property
    def faithful(self) -> bool:
        """Whether the simulator's sure error is at most a quarter of what the best policy adds."""
        simulated = self.of("logged").estimate
        surely_off = max(self.own.low - simulated, simulated - self.own.high)
        return surely_off <= cross_fitted(self._span).estimate / 4

    @property
    def worth_trying(self) -> WorthTrying:
        """Whether offline RL would beat the log's own policy."""
        if self.lead.low > self._error:
            return "yes"
        negligible = 2 * self.floor * cross_fitted(self._span).estimate
        return "no" if self.lead.high + self._error < negligible else "unclear"

    @property
    def verdict(self) -> PayoffVerdict:
        """Whether history surely adds more than the floor, or surely less than twice that."""
        if cross_fitted(self._gain - self.floor * self._span).low > 0:
            return "pays"
        small = cross_fitted(self._gain - 2 * self.floor * self._span).high < 0
        return "no_gain" if small else "unclear"

    @property
    def _error(self) -> float:
        return abs(cross_fitted(self.returns["logged"]).estimate - self.own.estimate)

    @property
    def _best(self) -> np.ndarray:
        return max(self.returns["as_is"], self.returns["history"], key=lambda r: r[:, 0].mean())

    @property
    def _gain(self) -> np.ndarray:
        return np.asarray(self.returns["history"] - self.returns["as_is"])

    @property
    def _span(self) -> np.ndarray:
        return np.asarray(self._best - self.returns["random"])
