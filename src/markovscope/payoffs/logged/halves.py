"""Cross-fitting: what is learned from one half of a log is judged by the other."""

from functools import cached_property

import numpy as np

from markovscope.data.trajectories import Trajectories
from markovscope.payoffs.logged import validation
from markovscope.payoffs.logged.dynamics import Act, Dynamics, LoggingPolicy, StepFeatures
from markovscope.payoffs.logged.returns import Stretches, simulated_returns
from markovscope.payoffs.logged.search import Choices, SoftmaxPolicy, improve
from markovscope.payoffs.logged.transitions import (
    PastCode,
    Transitions,
    blocks_of,
    transitions_of,
    usable_rows,
)

_BOOTSTRAP_COPIES = 5
_SIMULATED_STEPS = 8_000  # in a batch


class Half:
    """Some blocks of a log, and the models of them, each fitted when it is first needed."""

    def __init__(
        self,
        code: PastCode,
        steps: Transitions,
        *,
        blocks: np.ndarray,
        starts: np.ndarray,
        outcomes: list[np.ndarray],
        horizon: int,
        random: np.random.Generator,
    ) -> None:
        self.code, self.steps, self.blocks, self.outcomes = code, steps, blocks, outcomes
        self._starts, self._horizon, self._random = starts, horizon, random
        self._features = StepFeatures(code, steps, random)
        self._logging = LoggingPolicy(code, steps, random)
        usual_length = min(horizon, len(steps) / (steps.ended.sum() or 1))
        self._rollouts = max(int(_SIMULATED_STEPS / usual_length), 20)

    @cached_property
    def dynamics(self) -> Dynamics:
        """The simulator."""
        return Dynamics(self._features, self.steps)

    def exploration(self, other: "Half") -> float:
        """See `validation.exploration`."""
        return validation.exploration(self.code, self._logging, other.steps, self._random)

    def effect_p_values(self, other: "Half") -> list[float]:
        """For later states, and for later rewards."""
        train, test = ((half.steps, half.outcomes, half.blocks) for half in (self, other))
        return validation.effect_p_values(self._features, self._logging, train, test, self._random)

    def errors(self, other: "Half") -> dict[str, dict[str, float]]:
        """See `validation.one_step_errors`."""
        return validation.one_step_errors(self.dynamics, self.steps, other.steps, self._random)

    def find_policies(self) -> dict[str, Act]:
        """The arms: untrained, trained without history and with it, and the log's own."""
        choices, past = Choices(self.code, self.steps), self.steps.past
        widths = {"random": self.code.present, "as_is": self.code.present, "history": past.shape[1]}
        policies = {
            name: SoftmaxPolicy(choices, width, past, self._random)
            for name, width in widths.items()
        }
        effort = {"rollouts": self._rollouts, "horizon": self._horizon}
        for name in ("as_is", "history"):
            starts = self.steps[self._starts]
            improve(policies[name], self.dynamics, starts, random=self._random, **effort)
        return {**policies, "logged": self._logging}

    def score(self, policies: dict[str, Act]) -> list[dict[str, float]]:
        """Their returns in this half's simulator, then in those of blocks drawn from it."""
        starts = self._some_starts(2 * self._rollouts)
        simulators = [self.dynamics]
        blocks = np.unique(self.blocks)
        for _ in range(_BOOTSTRAP_COPIES):
            drawn = self._random.choice(blocks, len(blocks))
            rows = np.concatenate([np.flatnonzero(self.blocks == block) for block in drawn])
            simulators.append(Dynamics(self._features, self.steps[rows], like=self.dynamics))
        seeds = self._random.integers(2**31, size=len(simulators))
        return [
            simulated_returns(simulator, policies, starts, self._horizon, seed)
            for simulator, seed in zip(simulators, seeds, strict=True)
        ]

    def covered_share(self, policy: Act, other: "Half") -> float:
        """How much of where a policy goes is like this half's steps."""
        starts = self._some_starts(self._rollouts)
        steps = self.dynamics.roll_out(starts, policy, self._horizon, self._random)
        visited = np.concatenate([validation.situations(self.code, step) for _, step in steps])
        return validation.covered_share(self.code, self.steps, other.steps, visited)

    def _some_starts(self, count: int) -> Transitions:
        rows = np.flatnonzero(self._starts)
        return self.steps[rows[np.arange(count) * len(rows) // count]]


def split(log: Trajectories, code: PastCode, stretches: Stretches, seed: int) -> list[Half]:
    """Two halves of alternate blocks, so that both see every season of the log."""
    rows = usable_rows(log, stretches.ended)
    steps = transitions_of(log, code, stretches.ended)[rows]
    continues = np.append(np.diff(rows) == 1, False) & ~steps.ended
    outcomes = validation.later_outcomes(code, steps, continues)
    blocks = np.unique(blocks_of(log)[rows], return_inverse=True)[1]
    return [
        Half(
            code,
            steps[own],
            blocks=blocks[own],
            starts=stretches.starts[rows][own],
            outcomes=[group[own] for group in outcomes],
            horizon=stretches.horizon,
            random=random,
        )
        for own, random in zip(
            (blocks % 2 == 0, blocks % 2 == 1), np.random.default_rng(seed).spawn(2), strict=True
        )
    ]


def effect_p_values(first: Half, second: Half) -> list[float]:
    """For later states and for later rewards: the lesser of the halves' p-values, doubled."""
    least = np.minimum(first.effect_p_values(second), second.effect_p_values(first))
    return [min(2 * p_value, 1.0) for p_value in least.tolist()]


def one_step_errors(first: Half, second: Half) -> dict[str, dict[str, float]]:
    """By variable and model, the mean of the halves' errors on each other."""
    one, other = first.errors(second), second.errors(first)
    return {
        name: {model: (error + other[name][model]) / 2 for model, error in errors.items()}
        for name, errors in one.items()
    }
