"""`roll_out` and `evaluate` for a trained actor in a compiled environment."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from markovscope.agents.compiled.envs import (
    CompiledEnv,
    acting_sizes,
    acting_workspace,
    is_compiled,
)
from markovscope.agents.compiled.machine_code import Kernels
from markovscope.agents.compiled.workspace import named_views
from markovscope.agents.policies import NetworkPolicy, Policy
from markovscope.agents.rollouts import policy_seeds, require_same_spaces
from markovscope.data.trajectories import Trajectories
from markovscope.environments.naming import action_columns, observation_columns

_LONGEST_EPISODE = 500


class _Episode(NamedTuple):
    observations: np.ndarray  # one more than there are steps
    actions: np.ndarray
    rewards: np.ndarray
    terminated: bool


class CompiledRollouts:
    """Gives what `agents.rollouts` gives for a seed, but for the rounding of the actor."""

    def __init__(self, env: gym.Env, policy: NetworkPolicy) -> None:
        require_same_spaces(env, policy)
        self._env, self._deterministic, actor = env, policy.deterministic, policy.actor
        hidden = [len(biases) for _, biases in actor.layers[:-1]]
        self._work = work = acting_workspace(env, hidden, _LONGEST_EPISODE)
        self._kernels = Kernels(work)
        work.settings["relu"] = actor.activation == "ReLU"
        named = named_views(work.parameters, work, acting_sizes(env, hidden, _LONGEST_EPISODE))
        targets = [array for name, array in named.items() if "policy" in name or "action" in name]
        for target, source in zip(targets, (a for pair in actor.layers for a in pair), strict=True):
            target[:] = source
        if actor.log_std is not None:
            named["log_std"][:] = actor.log_std

    @staticmethod
    def supports(env: gym.Env, policy: Policy) -> bool:
        """Whether this policy can act in this environment without Python."""
        if not isinstance(policy, NetworkPolicy):
            return False
        return len(policy.actor.layers) > 1 and not policy.actor.squashed and is_compiled(env)

    def roll_out(self, *, steps: int, seed: int) -> Trajectories:
        """Record `steps` steps, and each episode's final observation."""
        episodes = list(self._episodes(seed, steps))
        ends = np.cumsum([len(episode.observations) for episode in episodes])
        rows, stepped = np.arange(ends[-1]), np.setdiff1d(np.arange(ends[-1]), ends - 1)
        actions, rewards = np.full((len(rows), 1), np.nan), np.full(len(rows), np.nan)
        actions[stepped] = np.concatenate([episode.actions for episode in episodes])
        rewards[stepped] = np.concatenate([episode.rewards for episode in episodes])
        seen, done = observation_columns(self._env), action_columns(self._env)
        return Trajectories(
            np.concatenate([episode.observations for episode in episodes], dtype=float),
            actions,
            rewards,
            starts=np.isin(rows, [0, *ends]),
            finals=np.isnan(rewards),
            terminated=np.isin(rows, ends[[episode.terminated for episode in episodes]] - 2),
            observation_names=seen.names,
            action_names=done.names,
            categories=done.categories,
        )

    def evaluate(self, *, episodes: int, seed: int) -> np.ndarray:
        """The return of each of `episodes` episodes."""
        played = islice(self._episodes(seed, episodes * _LONGEST_EPISODE), episodes)
        return np.array([episode.rewards.sum() for episode in played])

    def _episodes(self, seed: int, steps: int) -> Iterator[_Episode]:
        """Episodes of `steps` steps in all."""
        work, seeds = self._work, policy_seeds(seed)
        work.observations[0] = self._env.reset(seed=seed)[0]
        compiled = CompiledEnv(self._env, work, self._kernels)
        while steps:
            if not self._deterministic:
                random = np.random.default_rng(next(seeds))
                draw = random.gumbel if len(work.choices) else random.normal
                work.noise[:] = draw(size=work.noise.shape)
            rewards, row, terminated, truncated = np.empty(_LONGEST_EPISODE), 0, False, False
            while row < steps and not (terminated or truncated):
                taken, terminated, truncated = compiled.advance(row, steps - row)
                rewards[row : row + taken] = compiled.rewards[:taken]
                row += taken
            steps -= row
            seen, actions = work.observations[: row + 1].copy(), work.clipped_actions[:row].copy()
            yield _Episode(seen, actions, rewards[:row], terminated)
            work.observations[0] = self._env.reset()[0]
            compiled.begin()
