"""Add held cues, step counts, sums and moving averages to an environment's observation."""

from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np

from markovscope.data.summaries import Summary
from markovscope.environments.columns import Column
from markovscope.environments.extension import ExtendObservation
from markovscope.environments.naming import action_columns, observation_columns
from markovscope.environments.step_values import reward_as_float
from markovscope.errors import require_known


class AddSummaries(ExtendObservation):
    """Append summaries of the episode so far, giving one flat `Box`.

    Args:
        env: The environment.
        summaries: What to add. A number is given in units of its `scale`, and a category one-hot.

    >>> env = AddSummaries(gym.make("MountainCar-v0"), [Summary("steps", scale=4)])
    >>> _ = env.reset(seed=0)
    >>> env.observation_columns.names[-1], float(env.step(1)[0][-1])
    ('steps_so_far', 0.25)
    """

    def __init__(self, env: gym.Env, summaries: Iterable[Summary]) -> None:
        self._summaries = tuple(summaries)
        gym.utils.RecordConstructorArgs.__init__(self, summaries=self._summaries)
        self._observations, self._actions = observation_columns(env), action_columns(env)
        names = (*self._observations.names, *self._actions.names, "reward")
        variables = [summary.variable for summary in self._summaries if summary.kind != "steps"]
        require_known(variables, names, "There is no variable")
        categories = self._observations.categories | self._actions.categories
        self._labels = [categories.get(summary.variable, ()) for summary in self._summaries]
        self._columns = [
            Column(summary.name, labels=labels * summary.copies)
            for summary, labels in zip(self._summaries, self._labels, strict=True)
        ]
        super().__init__(env, self._columns)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset, and start each summary afresh."""
        self._values = list(map(Summary.initial, self._summaries, self._labels))
        self._latest: dict[str, float] = {}
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Step, and bring each summary up to date."""
        self._latest = dict(zip(self._actions.names, self._actions.flatten(action), strict=True))
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._latest |= {"reward": reward_as_float(reward), "": 0.0}  # a count has no variable
        return self._extended(observation, info), reward, terminated, truncated, info

    def extension(self, info: dict[str, Any]) -> list[float]:
        """Each summary, after the latest observation, action and reward."""
        seen = self._observations.flatten(self.original_observation)
        latest = self._latest | dict(zip(self._observations.names, seen, strict=True))
        entries: list[float] = []
        for index, (summary, column) in enumerate(zip(self._summaries, self._columns, strict=True)):
            value = self._values[index]
            if summary.variable in latest:
                value = summary.update(value, latest[summary.variable], self._labels[index])
            self._values[index] = value
            entries.extend(
                np.arange(column.width) == value if column.labels else [value / summary.scale]
            )
        return entries
