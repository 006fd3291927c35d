"""Make an observation longer."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from markovscope.environments.columns import Column, Columns
from markovscope.environments.naming import observation_columns


class ExtendObservation(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Gives the observation as a vector, followed by whatever `extension` returns.

    Args:
        env: The environment.
        added: The new columns.
        kept: The names of the observation's columns to keep. By default, all.

    Attributes:
        original_observation: The last observation, as the wrapped environment gave it.
    """

    def __init__(
        self, env: gym.Env, added: Sequence[Column], kept: Sequence[str] | None = None
    ) -> None:
        gym.Wrapper.__init__(self, env)
        self._inner = inner = observation_columns(env)
        chosen = range(len(inner)) if kept is None else [inner.names.index(name) for name in kept]
        self._kept = np.array([slot for index in chosen for slot in inner.slots[index]], dtype=int)
        dtype = np.float64 if env.observation_space.dtype == np.float64 else np.float32
        columns = [*(inner.columns[index] for index in chosen), *added]
        self.observation_columns = Columns.vector(columns, dtype)
        self.observation_space = self.observation_columns.space

    def extension(self, info: dict[str, Any]) -> Sequence[float]:
        """The values of the new columns after a reset or a step, with categories one-hot."""
        raise NotImplementedError

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset, and extend the observation."""
        observation, info = self.env.reset(seed=seed, options=options)
        return self._extended(observation, info), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Step, and extend the observation."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._extended(observation, info), reward, terminated, truncated, info

    def _extended(self, observation: Any, info: dict[str, Any]) -> np.ndarray:
        self.original_observation = observation
        parts = self._inner.encode(observation)[self._kept], self.extension(info)
        return np.concatenate(parts, dtype=self.observation_space.dtype)
