"""Wrappers that add noise to the observation."""

import math
from collections.abc import Sequence
from itertools import count as naturals
from itertools import islice
from typing import Any

import gymnasium as gym
import numpy as np

from markovscope.environments.columns import Column
from markovscope.environments.noise import Noise, require_stable
from markovscope.environments.parameters import Dimensions, checked
from markovscope.environments.wrappers.base import SensorFault


class _AdditiveNoise(SensorFault):
    def _add(self, **process: Any) -> None:
        self._widen(math.inf)
        self._noise = Noise(self._width, self._positions.tolist(), self._dtype, **process)

    def _restart(self) -> None:
        self._noise.restart()

    def observation(self, observation: np.ndarray) -> np.ndarray:
        """The observation plus this step's noise."""
        return observation + self._noise.draw(self._random)

    def draw_block(self) -> np.ndarray:
        """The noise of some next steps, for a caller that takes those steps itself."""
        return self._noise.draw_block(self._random)


class GaussianNoise(_AdditiveNoise):
    """Add independent Gaussian noise to some dimensions.

    Args:
        env: The environment.
        dimensions: Names or indices. By default, all.
        variance, mean: Those of the noise.

    >>> env = GaussianNoise(gym.make("CartPole-v1"), "pole_angle", variance=0.01)
    >>> env.reset(seed=0)[0] == gym.make("CartPole-v1").reset(seed=0)[0]
    array([ True,  True, False,  True])
    """

    def __init__(
        self, env: gym.Env, dimensions: Dimensions = (), *, variance: float, mean: float = 0.0
    ) -> None:
        super().__init__(env, dimensions, variance=variance, mean=mean)
        self._add(sigma=math.sqrt(checked("variance", variance)), mean=checked("mean", mean))


class AutoregressiveNoise(_AdditiveNoise):
    """Add AR(p) noise, whose history is zeroed at each reset.

    Args:
        env: The environment.
        dimensions: Names or indices. By default, all.
        coefficients: The most recent lag first. An explosive process is refused.
        sigma: The standard deviation of each shock.

    >>> AutoregressiveNoise(gym.make("CartPole-v1"), 2, coefficients=[1.2])
    Traceback (most recent call last):
    markovscope.errors.InputError: ... explosive: ... The nearest stationary choice is [0.99].
    """

    def __init__(
        self,
        env: gym.Env,
        dimensions: Dimensions = (),
        *,
        coefficients: Sequence[float],
        sigma: float = 0.1,
    ) -> None:
        coefficients = checked("coefficients", coefficients)
        super().__init__(env, dimensions, coefficients=coefficients, sigma=sigma)
        require_stable(coefficients)
        self._add(sigma=checked("sigma", sigma), coefficients=coefficients)


class SensorDrift(_AdditiveNoise):
    """Add a bias that walks at random, by `sigma` a step. Each reset recalibrates the sensor.

    Args:
        env: The environment.
        dimensions: Names or indices. By default, all.
        sigma: The standard deviation of one step of the bias.

    >>> env = SensorDrift(gym.make("Pendulum-v1"), "angular_velocity", sigma=0.01)
    >>> env.observation_space.high
    array([ 1.,  1., inf], dtype=float32)
    """

    def __init__(self, env: gym.Env, dimensions: Dimensions = (), *, sigma: float) -> None:
        super().__init__(env, dimensions, sigma=sigma)
        self._add(sigma=checked("sigma", sigma), coefficients=(1.0,))


class WhiteNoiseChannels(SensorFault):
    """Append `count` dimensions of pure noise, named `noise_0`, `noise_1`, ...

    Args:
        env: The environment.
        count: How many to append.
        variance: That of each, which is Gaussian with mean 0.

    >>> WhiteNoiseChannels(gym.make("MountainCar-v0"), count=2).observation_columns.names
    ('position', 'velocity', 'noise_0', 'noise_1')
    """

    def __init__(self, env: gym.Env, *, count: int, variance: float = 1.0) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, count=count, variance=variance)
        super().__init__(env, ())
        count, sigma = checked("count", count), math.sqrt(checked("variance", variance))
        present = self.observation_columns
        unused = (name for index in naturals() if (name := f"noise_{index}") not in present.names)
        self._observe([*present, *map(Column, islice(unused, count))])
        self._noise = Noise(count, range(count), self._dtype, sigma=sigma)

    def _restart(self) -> None:
        self._noise.restart()

    def observation(self, observation: np.ndarray) -> np.ndarray:
        """The observation, followed by this step's noise."""
        return np.concatenate([observation, self._noise.draw(self._random)])
