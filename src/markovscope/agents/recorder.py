"""Collect an environment's steps as rows of numbers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from markovscope.data.trajectories import Trajectories
from markovscope.environments.columns import Columns
from markovscope.environments.step_values import reward_as_float
from markovscope.errors import InputError

# Gives an array to keep, from an observation and the action that led to it: None after a reset.
Reader = Callable[[Any, Any], np.ndarray]


@dataclass(frozen=True)
class Recording:
    """Trajectories, and arrays such as images with an entry for each of their rows."""

    trajectories: Trajectories
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)

    @staticmethod
    def concatenate(parts: Sequence["Recording"]) -> "Recording":
        """Join recordings of the same variables."""
        if len(parts) == 1:
            return parts[0]
        return Recording(
            Trajectories.concatenate([part.trajectories for part in parts]),
            {name: np.concatenate([p.arrays[name] for p in parts]) for name in parts[0].arrays},
        )


class Recorder:
    """Takes one episode after another, and keeps each one's final observation too.

    Args:
        seen: The observation's columns.
        done: The action's columns.
        readers: What else to keep of each observation, by name.

    Attributes:
        steps: How many steps have been added.
    """

    def __init__(
        self, seen: Columns, done: Columns, readers: Mapping[str, Reader] | None = None
    ) -> None:
        self.steps = 0
        self._seen, self._done, self._readers = seen, done, readers or {}
        self._observations: list[np.ndarray] = []
        self._arrays: dict[str, list[np.ndarray]] = {name: [] for name in self._readers}
        self._actions: dict[int, np.ndarray] = {}
        self._rewards: dict[int, float] = {}
        self._starts: list[int] = []
        self._terminal: list[int] = []

    def begin(self, observation: Any) -> None:
        """Start an episode."""
        self._starts.append(len(self._observations))
        self._observe(observation, None)

    def act(self, action: Any) -> None:
        """Note an action. Call this before the step, which may change the action's array."""
        self._actions[len(self._observations) - 1] = _action_row(action, self._done, self.steps)
        self._action = action

    def arrive(self, observation: Any, reward: Any, terminated: bool) -> None:
        """Note what the action led to."""
        row = len(self._observations) - 1
        self.steps += 1
        self._rewards[row] = finite_reward(reward, self.steps)
        if terminated:
            self._terminal.append(row)
        self._observe(observation, self._action)

    def finish(self) -> Recording:
        """Everything that was added."""
        rows, stepped = np.arange(len(self._observations)), list(self._rewards)
        actions, rewards = np.full((len(rows), len(self._done)), np.nan), np.full(len(rows), np.nan)
        actions[stepped] = [self._actions[row] for row in stepped]
        rewards[stepped] = list(self._rewards.values())
        trajectories = Trajectories(
            self._observations,
            actions,
            rewards,
            starts=np.isin(rows, self._starts),
            finals=np.isnan(rewards),
            terminated=np.isin(rows, self._terminal),
            observation_names=self._seen.names,
            action_names=self._done.names,
            categories={**self._seen.categories, **self._done.categories},
        )
        return Recording(trajectories, {name: np.stack(a) for name, a in self._arrays.items()})

    def _observe(self, observation: Any, action: Any) -> None:
        row = self._seen.flatten(observation)
        require_finite(row, self._seen.names, self.steps)
        self._observations.append(row)
        for name, read in self._readers.items():
            self._arrays[name].append(read(observation, action))


def require_finite(
    values: np.ndarray, names: Sequence[str], step: int, *, source: str = "environment"
) -> None:
    """Refuse NaN and infinity, naming the variable."""
    if not math.isfinite(sum(values.tolist())):  # quicker than numpy on a short row
        for name, value in zip(names, values, strict=True):
            if not math.isfinite(value):
                raise _not_finite(name, value, step, source=source)


def finite_reward(reward: Any, step: int) -> float:
    """The reward as a float. NaN and infinity are refused."""
    if not math.isfinite(value := reward_as_float(reward)):
        raise _not_finite("reward", value, step)
    return value


def _not_finite(name: str, value: float, step: int, *, source: str = "environment") -> InputError:
    return InputError(
        f"The {source} returned {value} for {name} at step {step}. Make it return finite numbers."
    )


def _action_row(action: Any, columns: Columns, step: int) -> np.ndarray:
    try:
        row = columns.flatten(action)
    except (TypeError, ValueError, LookupError):
        row = np.empty(0)
    if action is None or len(row) != len(columns):
        raise InputError(
            f"The policy returned {action!r} at step {step}, which is no action of "
            f"{columns.space}. Return one action, and nothing else."
        )
    require_finite(row, columns.names, step, source="policy")
    return row
