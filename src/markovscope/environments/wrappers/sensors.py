"""Wrappers that lose information from the observation: dropped, late, held or coarse readings."""

from collections import deque
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from markovscope.environments.parameters import Dimensions, checked
from markovscope.environments.wrappers.base import SensorFault
from markovscope.errors import InputError


class DropDimensions(SensorFault):
    """Remove some dimensions.

    Args:
        env: The environment.
        dimensions: Names or indices. At least one dimension must be left.

    >>> env = DropDimensions(gym.make("CartPole-v1"), ["cart_velocity", 3])
    >>> env.observation_columns.names
    ('cart_position', 'pole_angle')
    """

    def __init__(self, env: gym.Env, dimensions: Dimensions) -> None:
        super().__init__(env, dimensions)
        kept = [c for index, c in enumerate(self.observation_columns) if index not in self._chosen]
        if not kept:
            raise InputError("Dropping every dimension leaves nothing to observe. Keep one.")
        self.kept = np.setdiff1d(np.arange(self._width), self._positions)
        self._observe(kept)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        """The dimensions that are kept."""
        return np.asarray(observation)[self.kept]


class ObservationDelay(SensorFault):
    """Report some dimensions `steps` steps late. Until then they hold their first reading.

    Args:
        env: The environment.
        dimensions: Names or indices. By default, all.
        steps: The delay.

    >>> env = ObservationDelay(gym.make("CartPole-v1"), "pole_angle", steps=2)
    >>> env.reset(seed=0)[0] == env.step(0)[0]
    array([False, False,  True, False])
    """

    def __init__(self, env: gym.Env, dimensions: Dimensions = (), *, steps: int) -> None:
        super().__init__(env, dimensions, steps=steps)
        self._readings: deque[np.ndarray] = deque(maxlen=checked("steps", steps) + 1)

    def _restart(self) -> None:
        self._readings.clear()

    def observation(self, observation: np.ndarray) -> np.ndarray:
        """The observation, with old readings in the late dimensions."""
        seen = np.array(observation)
        self._readings.append(seen[self._positions])
        seen[self._positions] = self._readings[0]
        return seen


class _HeldReadings(SensorFault):
    """Repeats the last reported value wherever `_held` says. A first reading always arrives."""

    _last: np.ndarray | None = None

    def _restart(self) -> None:
        self._last = None

    def _held(self) -> list[int]:
        raise NotImplementedError

    def observation(self, observation: np.ndarray) -> np.ndarray:
        """The observation, with stale values where no reading arrived."""
        seen = np.array(observation)
        if self._last is not None and (held := self._held()):
            seen[held] = self._last[held]
        self._last = seen.copy()
        return seen


class PacketLoss(_HeldReadings):
    """With some probability a step, lose the chosen dimensions together and repeat the last ones.

    Args:
        env: The environment.
        dimensions: Names or indices. By default, all.
        probability: The chance of a loss in each step. The first reading always arrives.

    >>> env = PacketLoss(gym.make("CartPole-v1"), probability=1)
    >>> env.reset(seed=0)[0] == env.step(0)[0]
    array([ True,  True,  True,  True])
    """

    def __init__(self, env: gym.Env, dimensions: Dimensions = (), *, probability: float) -> None:
        super().__init__(env, dimensions, probability=probability)
        self._probability = checked("probability", probability)

    def _held(self) -> list[int]:
        return self._positions.tolist() if self._random.random() < self._probability else []


class StuckSensor(_HeldReadings):
    """Each chosen sensor, on its own, sticks for `duration` steps with some probability a step.

    Args:
        env: The environment.
        dimensions: Names or indices. By default, all.
        probability: The chance in each step that a working sensor sticks.
        duration: The steps for which it then repeats its last reading.

    >>> env = StuckSensor(gym.make("CartPole-v1"), 0, probability=1, duration=5)
    >>> env.reset(seed=0)[0] == env.step(0)[0]
    array([ True, False, False, False])
    """

    def __init__(
        self, env: gym.Env, dimensions: Dimensions = (), *, probability: float, duration: int
    ) -> None:
        super().__init__(env, dimensions, probability=probability, duration=duration)
        self._probability = checked("probability", probability)
        self._duration = checked("duration", duration)
        self._restart()

    def _restart(self) -> None:
        super()._restart()
        self._steps_left = dict.fromkeys(self._chosen, 0)

    def _held(self) -> list[int]:
        held: list[int] = []
        for index, left in self._steps_left.items():
            if left or self._random.random() < self._probability:
                self._steps_left[index] = (left or self._duration) - 1
                held += self.observation_columns.slots[index]
        return held


class QuantiseObservation(SensorFault):
    """Round some dimensions to the nearest multiple of `step`.

    Args:
        env: The environment.
        dimensions: Names or indices. By default, all.
        step: The spacing of the values that can be read.

    >>> QuantiseObservation(gym.make("Pendulum-v1"), step=0.25).reset(seed=0)[0]
    array([ 0.75,  0.75, -0.5 ], dtype=float32)
    """

    def __init__(self, env: gym.Env, dimensions: Dimensions = (), *, step: float) -> None:
        super().__init__(env, dimensions, step=step)
        self._step = checked("step", step)
        self._widen(self._step)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        """The observation, rounded."""
        seen = np.array(observation)
        seen[self._positions] = np.rint(seen[self._positions] / self._step) * self._step
        return seen


class MuteSensor(SensorFault):
    """Some dimensions read zero once this environment has taken `after` steps, over all episodes.

    In a study, this happens during training, and the rollouts are muted throughout.

    Args:
        env: The environment.
        dimensions: Names or indices. By default, all.
        after: The steps until the failure. With 0, the sensors never work.

    >>> env = MuteSensor(gym.make("CartPole-v1"), "cart_velocity", after=1)
    >>> env.reset(seed=0)[0] == 0, env.step(0)[0] == 0
    (array([False, False, False, False]), array([False,  True, False, False]))
    """

    def __init__(self, env: gym.Env, dimensions: Dimensions = (), *, after: int) -> None:
        super().__init__(env, dimensions, after=after)
        self._steps_left = checked("after", after)
        self._observe(
            [
                replace(c, low=min(c.low, 0), high=max(c.high, 0)) if index in self._chosen else c
                for index, c in enumerate(self.observation_columns)
            ]
        )

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Step, and count down to the failure."""
        self._steps_left -= 1
        return super().step(action)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        """The observation, with zeros from sensors that have failed."""
        seen = np.array(observation)
        if self._steps_left <= 0:
            seen[self._positions] = 0
        return seen
