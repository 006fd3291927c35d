"""What random actions show of an environment, before anything is trained in it."""

import hashlib
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from markovscope.agents.policies import RandomPolicy
from markovscope.environments.step_values import reward_as_float
from markovscope.environments.wrappers.base import with_vector_observations

EnvFactory = Callable[[], gym.Env]

SURVEY_STEPS = 5_000


@dataclass(frozen=True)
class Survey:
    """Observations as a network takes them, rewards, and the returns of the episodes that ended."""

    observations: np.ndarray
    rewards: np.ndarray
    returns: np.ndarray

    @property
    def digest(self) -> str:
        """Differs between environments that behaved differently."""
        return hashlib.sha256(self.observations.tobytes() + self.rewards.tobytes()).hexdigest()


def survey(make_env: EnvFactory, seed: int, *, episodes: int = 0) -> Survey:
    """Act at random for `SURVEY_STEPS`, and on until so many episodes have ended."""
    observations, rewards, returns, total = [], list[float](), list[float](), 0.0
    with closing(with_vector_observations(make_env())) as env:
        policy = RandomPolicy(env.action_space)
        policy.reset(seed + 1)  # apart from the environment's stream
        observation, _ = env.reset(seed=seed)
        while len(rewards) < SURVEY_STEPS or len(returns) < episodes:
            observations.append(np.array(observation))
            observation, reward, terminated, truncated, _ = env.step(policy.act(observation))
            rewards.append(reward_as_float(reward))
            total += rewards[-1]
            if terminated or truncated:
                returns.append(total)
                (observation, _), total = env.reset(), 0.0
    return Survey(np.array(observations), np.array(rewards), np.array(returns))
