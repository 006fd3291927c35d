"""Wrappers that change the action on its way to the environment."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from markovscope.environments.noise import Noise, require_stable
from markovscope.environments.parameters import checked
from markovscope.environments.step_values import snapshot
from markovscope.environments.wrappers.base import Fault
from markovscope.errors import InputError


class _ActuatorFault(Fault):
    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Step with the action that the fault lets through."""
        return self.env.step(self.action(action))

    def action(self, action: Any) -> Any:
        """The action that the environment gets."""
        raise NotImplementedError


class ActionDelay(_ActuatorFault):
    """Carry out each action `steps` steps late.

    Until the first arrives, the environment gets zero, or the first choice of a discrete space.

    Args:
        env: The environment.
        steps: The delay.

    >>> env = ActionDelay(gym.make("CartPole-v1"), steps=2)
    >>> _ = env.reset(seed=0)
    >>> [int(env.action(1)) for _ in range(4)]
    [0, 0, 1, 1]
    """

    def __init__(self, env: gym.Env, *, steps: int) -> None:
        super().__init__(env, steps=steps)
        self._steps = checked("steps", steps)
        self._restart()

    def _restart(self) -> None:
        self._waiting = deque(_idle(self.action_space) for _ in range(self._steps))

    def action(self, action: Any) -> Any:
        """The action chosen `steps` steps ago."""
        self._waiting.append(snapshot(action))
        return self._waiting.popleft()


class ActionNoise(_ActuatorFault):
    """Add noise to continuous actions, then clip them to their bounds.

    Args:
        env: An environment whose actions are a `Box` of floats.
        variance: That of each shock.
        coefficients: Make the noise autoregressive. The most recent lag comes first.

    >>> ActionNoise(gym.make("CartPole-v1"), variance=0.1)
    Traceback (most recent call last):
    markovscope.errors.InputError: Action noise needs continuous actions, ...
    """

    def __init__(
        self, env: gym.Env, *, variance: float, coefficients: Sequence[float] = ()
    ) -> None:
        coefficients = checked("coefficients", coefficients)
        super().__init__(env, variance=variance, coefficients=coefficients)
        space = env.action_space
        if not isinstance(space, spaces.Box) or space.dtype.kind != "f":
            raise InputError(
                f"Action noise needs continuous actions, and these are {space}. "
                "Use sticky actions (sticky_actions) instead."
            )
        require_stable(coefficients)
        sigma, size = math.sqrt(checked("variance", variance)), space.low.size
        self._noise = Noise(size, range(size), space.dtype, sigma=sigma, coefficients=coefficients)
        self._low, self._high = space.low, space.high

    def _restart(self) -> None:
        self._noise.restart()

    def action(self, action: Any) -> np.ndarray:
        """The action plus this step's noise."""
        noisy = action + self._noise.draw(self._random).reshape(self._low.shape)
        return np.minimum(np.maximum(noisy, self._low), self._high)


class StickyActions(_ActuatorFault):
    """With some probability a step, repeat the last action carried out instead of the new one.

    Args:
        env: The environment.
        probability: The chance of a repeat in each step but an episode's first.

    >>> env = StickyActions(gym.make("CartPole-v1"), probability=1)
    >>> _ = env.reset(seed=0)
    >>> env.action(1), env.action(0)
    (1, 1)
    """

    def __init__(self, env: gym.Env, *, probability: float) -> None:
        super().__init__(env, probability=probability)
        self._probability = checked("probability", probability)
        self._restart()

    def _restart(self) -> None:
        self._last: Any = None

    def action(self, action: Any) -> Any:
        """The new action, or the last one again."""
        if self._last is None or self._random.random() >= self._probability:
            self._last = snapshot(action)
        return snapshot(self._last)


def _idle(space: gym.Space) -> Any:
    if isinstance(space, spaces.Box):
        return np.zeros_like(space.low).clip(space.low, space.high)
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return space.start.copy()
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape, dtype=space.dtype)
    if isinstance(space, spaces.Dict):
        return {key: _idle(part) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(map(_idle, space))
    raise InputError(f"Actions of a {type(space).__name__} space cannot be delayed.")
