"""What the wrappers share: a random stream each, and observations as one vector."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from markovscope.environments.columns import Column, Columns
from markovscope.environments.naming import observation_columns
from markovscope.environments.parameters import Dimensions, checked
from markovscope.errors import InputError


class Fault(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """A wrapper with its own random stream, which the seed given to `reset` fixes.

    The stream depends on the wrapper's class and on how many of that class lie beneath it, so
    stacked wrappers differ, and none disturbs the simulator's stream or another kind's.
    """

    def __init__(self, env: gym.Env, **arguments: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, **arguments)
        gym.Wrapper.__init__(self, env)
        self._random = np.random.default_rng()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset the environment, and the fault's memory."""
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self._random = np.random.default_rng(
                np.random.SeedSequence(seed, spawn_key=self._key())
            )
        self._restart()
        return observation, info

    def _restart(self) -> None:
        """Forget the last episode."""

    def _key(self) -> tuple[int, int]:
        layer, beneath = self.env, 0
        while isinstance(layer, gym.Wrapper):
            beneath += type(layer) is type(self)
            layer = layer.env
        return zlib.crc32(type(self).__name__.encode()), beneath


class VectorObservation(gym.ObservationWrapper, gym.utils.RecordConstructorArgs):
    """Give any supported observation as a flat float `Box`, with categories one-hot."""

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.ObservationWrapper.__init__(self, env)
        self._inner = observation_columns(env)
        exact = env.observation_space.dtype == np.float64
        self._dtype = np.float64 if exact else np.float32
        self.observation_columns = Columns.vector(self._inner.columns, self._dtype)
        self.observation_space = self.observation_columns.space

    def observation(self, observation: Any) -> np.ndarray:
        """The observation as a vector."""
        return self._inner.encode(observation).astype(self._dtype)


def with_vector_observations(env: gym.Env) -> gym.Env:
    """The environment itself if it observes a flat float `Box`, and otherwise a wrapped one."""
    space = env.observation_space
    is_vector = isinstance(space, spaces.Box) and len(space.shape) == 1 and space.dtype.kind == "f"
    return env if is_vector else VectorObservation(env)


class SensorFault(Fault):
    """A fault in some dimensions of the observation. Subclasses define `observation`."""

    def __init__(self, env: gym.Env, dimensions: Dimensions, **arguments: Any) -> None:
        dimensions = checked("dimensions", dimensions)
        super().__init__(with_vector_observations(env), dimensions=dimensions, **arguments)
        self.observation_columns = columns = observation_columns(self.env)
        self._chosen = columns.indices(dimensions)
        self._positions = np.concatenate([columns.slots[index] for index in self._chosen])
        self._width = columns.slots[-1].stop
        self._dtype = self.env.observation_space.dtype

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset, and apply the fault to the first observation too."""
        observation, info = super().reset(seed=seed, options=options)
        return self.observation(observation), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Step, and apply the fault to the observation."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self.observation(observation), reward, terminated, truncated, info

    def observation(self, observation: np.ndarray) -> np.ndarray:
        """What the agent sees, as a new array."""
        raise NotImplementedError

    def _observe(self, columns: Sequence[Column]) -> None:
        """Declare the columns that `observation` returns."""
        self.observation_columns = Columns.vector(columns, self._dtype)
        self.observation_space = self.observation_columns.space

    def _widen(self, margin: float) -> None:
        """Declare that the chosen dimensions, which must be numbers, can leave their bounds."""
        columns = list(self.observation_columns)
        for index in self._chosen:
            column = columns[index]
            if column.labels:
                raise InputError(
                    f"{column.name!r} is a category, and {type(self).__name__} needs numbers. "
                    "Choose other dimensions, or a fault such as a delay or packet loss."
                )
            columns[index] = replace(column, low=column.low - margin, high=column.high + margin)
        self._observe(columns)
