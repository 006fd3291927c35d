"""PPO's outer loop: step the environments, and leave the rest to the kernels."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from markovscope.agents.agent import Agent, hidden_widths
from markovscope.agents.compiled.envs import CompiledEnv
from markovscope.agents.compiled.machine_code import Kernels
from markovscope.agents.compiled.sb3_archive import Checkpoint, sb3_members
from markovscope.agents.compiled.workspace import (
    REAL_SETTINGS,
    TERMINATED,
    Sizes,
    allocate,
    named_views,
)
from markovscope.agents.encoding import describe, encoder
from markovscope.agents.model_file import Actor, write_model
from markovscope.agents.ppo_settings import PPO_DEFAULTS, linear_start
from markovscope.agents.progress import TrainingProgress, diverged
from markovscope.agents.recorder import finite_reward, require_finite
from markovscope.environments.naming import observation_columns
from markovscope.environments.step_values import reward_as_float
from markovscope.errors import import_extra
from markovscope.storage import PathLike

_HEAD_GAINS = {"action_net": 0.01, "value_net": 1.0}
_HIDDEN_GAIN = math.sqrt(2)
_LOGGED_EPISODES = 100


class CompiledPpo:
    """PPO on some copies of an environment, which are seeded as Stable-Baselines3 seeds them.

    With `compiled_envs`, the kernels step them too, which requires that each `is_compiled`.
    """

    def __init__(
        self, envs: Sequence[gym.Env], agent: Agent, seed: int, *, compiled_envs: bool = False
    ) -> None:
        self._envs, self._seed = envs, seed
        self._settings = {name: agent.settings.get(name, v) for name, v in PPO_DEFAULTS.items()}
        self._activation = self._settings["policy_kwargs"].get("activation_fn", "Tanh")
        self._sizes = _sizes(envs, self._settings)
        self.work = allocate(self._sizes)
        self.kernels = Kernels(self.work)
        self.parameters = named_views(self.work.parameters, self.work, self._sizes)
        self.steps = self._epochs = 0
        self._board: Any = None
        # The environments use the seed itself, so these streams must be independent of it.
        streams = np.random.SeedSequence([seed, *b"ppo"]).spawn(3)
        weights, self._exploration, self._shuffling = map(np.random.default_rng, streams)
        self._initialise(weights)
        self.work.settings["relu"] = self._activation == "ReLU"
        self.work.settings["normalize_advantage"] = self._settings["normalize_advantage"]
        self.schedule(remaining=1.0)

        observed, actions = envs[0].observation_space, envs[0].action_space
        is_vector = isinstance(observed, spaces.Box) and len(observed.shape) == 1
        self._encode = None if is_vector else encoder(describe(observed))
        self._choose = self._chooser(actions)
        self._returns = [0.0] * len(envs)
        self._latest = np.array([self._reset(env, seed + i) for i, env in enumerate(envs)])
        chosen = enumerate(envs if compiled_envs else ())
        self._compiled = [CompiledEnv(env, self.work, self.kernels, i) for i, env in chosen]

    def log_to(self, folder: PathLike) -> None:
        """Write the mean return of recent episodes for TensorBoard, under SB3's name for it."""
        self._board = import_extra("tensorboard.summary", "tensorboard").Writer(str(folder))

    def learn(self, progress: TrainingProgress) -> None:
        """Alternate rollouts and updates until `progress.steps`."""
        rows = len(self.work.rewards)
        while self.steps < progress.steps:
            self.collect(progress)
            self.schedule(remaining=max(1 - self.steps / progress.steps, 0))
            self.update(lambda: self._shuffling.permutation(rows))
            progress.updated(self.steps, self.save)
            if self._board and (recent := progress.returns[-_LOGGED_EPISODES:]):
                self._board.add_scalar("rollout/ep_rew_mean", np.mean(recent), self.steps)
        if self._board:
            self._board.close()

    def collect(self, progress: TrainingProgress) -> None:
        """Fill the workspace with a rollout and its advantages."""
        work, n_envs, rows = self.work, len(self._envs), len(self.work.rewards)
        draw = self._exploration.gumbel if self._sizes.choices else self._exploration.normal
        work.noise[:] = draw(size=work.noise.shape)
        work.successors[:] = np.arange(rows) + n_envs
        work.observations[:n_envs] = self._latest
        try:
            observed = (self._simulate if self._compiled else self._step_environments)(progress)
        finally:  # an environment may well raise once its NaN comes back as an action
            self._require_finite()
        self._latest = work.observations[rows : rows + n_envs].copy()
        self.steps += rows
        self.kernels.estimate_advantages(observed)

    def _step_environments(self, progress: TrainingProgress) -> int:
        """The hot loop. Returns how many rows of observations it has filled."""
        observations, rewards = self.work.observations, self.work.rewards
        choose, encode, returns = self._choose, self._encode, self._returns
        n_envs, rows = len(self._envs), len(rewards)
        spare_row = rows + n_envs
        for row, (index, env) in zip(range(rows), cycle(enumerate(self._envs))):
            observation, reward, terminated, truncated, _ = env.step(choose(row))
            if encode:
                observation = encode(observation)
            rewards[row] = reward = reward_as_float(reward)
            returns[index] += reward
            if terminated or truncated:
                progress.episode_ended(returns[index], self.steps + row - index + n_envs)
                returns[index] = 0.0
                self.work.successors[row] = TERMINATED if terminated else spare_row
                if not terminated:
                    observations[spare_row] = observation
                    spare_row += 1
                observation = self._reset(env)
            observations[row + n_envs] = observation
        return spare_row

    def _simulate(self, progress: TrainingProgress) -> int:
        """`_step_environments` for compiled ones, each of which fills all its rows in turn."""
        observations, n_envs, rows = self.work.observations, len(self._envs), len(self.work.rewards)
        spare_row, endings = rows + n_envs, []
        for index, (env, compiled) in enumerate(zip(self._envs, self._compiled, strict=True)):
            row = index
            while row < rows:
                taken, terminated, truncated = compiled.advance(row, (rows - row + index) // n_envs)
                row += taken * n_envs
                if terminated or truncated:
                    endings.append((self.steps + row - index, index, compiled.episode_return))
                    self.work.successors[row - n_envs] = TERMINATED if terminated else spare_row
                    if not terminated:
                        observations[spare_row] = observations[row]
                        spare_row += 1
                    observations[row] = self._reset(env)
                    compiled.begin()
        for step, _, episode_return in sorted(endings):
            progress.episode_ended(episode_return, step)
        return spare_row

    def schedule(self, *, remaining: float) -> None:
        """Give the kernels the settings for when this share of the training remains."""
        for name in REAL_SETTINGS:
            value = self._settings[name]
            if (start := linear_start(value)) is not None:
                value = start * remaining
            self.work.settings[name] = math.inf if value is None else value

    def update(self, shuffle: Callable[[], np.ndarray]) -> None:
        """Train on the rollout, taking each epoch's order of rows from `shuffle`."""
        for _ in range(self._settings["n_epochs"]):
            self.work.order[:] = shuffle()
            self._epochs += 1
            if not self.kernels.train_epoch(len(self.work.order)):
                break
        if not np.isfinite(self.work.parameters).all():
            raise diverged(self.steps)

    def save(self, path: PathLike) -> None:
        """Write the model as it stands, with the optimiser's state."""
        work, named, env = self.work, self.parameters, self._envs[0]
        checkpoint = Checkpoint(
            parameters=named,
            first_moments=named_views(work.first_moments, work, self._sizes),
            second_moments=named_views(work.second_moments, work, self._sizes),
            adam_steps=int(work.settings["adam_steps"][0]),
            learning_rate=float(work.settings["learning_rate"][0]),
            attributes={
                "num_timesteps": self.steps,
                "_n_updates": self._epochs,
                "n_envs": len(self._envs),
                "seed": self._seed,
            },
        )
        acting = [
            array for name, array in named.items() if "policy_net" in name or "action" in name
        ]
        layers = list(zip(acting[::2], acting[1::2], strict=True))
        actor = Actor(layers, self._activation, named.get("log_std"))
        members = sb3_members(checkpoint, self._settings, env)
        write_model(path, members, algorithm="ppo", env=env, actor=actor)

    def _initialise(self, random: np.random.Generator) -> None:
        policy = self._settings["policy_kwargs"]
        for name, weights in self.parameters.items():
            layer, _, kind = name.rpartition(".")
            if kind == "log_std":
                weights[:] = policy.get("log_std_init", 0.0)
            elif kind == "weight" and policy.get("ortho_init", True):
                gain = _HEAD_GAINS.get(layer, _HIDDEN_GAIN)
                weights[:] = gain * _orthogonal(weights.shape, random)
            elif kind == "weight":
                bound = 1 / math.sqrt(weights.shape[1])
                for array in (weights, self.parameters[f"{layer}.bias"]):
                    array[:] = random.uniform(-bound, bound, array.shape)

    def _chooser(self, space: Any) -> Callable[[int], Any]:
        """The function that samples a row's action, in the form that the environment takes."""
        sample = self.kernels.sample
        if isinstance(space, spaces.Discrete):
            return sample
        if isinstance(space, spaces.Box) and space.dtype == np.float64:
            drawn = self.work.actions.reshape(-1, *space.shape)

            def choose_exactly(row: int) -> np.ndarray:
                sample(row)  # the kernel's float32 bounds could lie just outside these
                return np.minimum(np.maximum(drawn[row], space.low), space.high)

            return choose_exactly
        if isinstance(space, spaces.Box):
            self.work.bounds[:] = space.low.ravel(), space.high.ravel()
        actions, dtype = self.work.clipped_actions.reshape(-1, *space.shape), space.dtype

        def choose(row: int) -> np.ndarray:
            sample(row)
            return actions[row].astype(dtype)  # a copy, since a wrapper may keep it

        return choose

    def _reset(self, env: gym.Env, seed: int | None = None) -> np.ndarray:
        observation = env.reset(seed=seed)[0]
        return self._encode(observation) if self._encode else observation

    def _require_finite(self) -> None:
        """Name the rollout's first NaN or infinity. Checking every step would cost too much."""
        work, n_envs = self.work, len(self._envs)
        used = max(len(work.rewards) + n_envs, work.successors.max() + 1)
        if np.isfinite(work.observations[:used]).all() and np.isfinite(work.rewards).all():
            return
        columns = observation_columns(self._envs[0])
        names = [column.name for column in columns for _ in range(column.width)]

        def check(index: int, step: int) -> None:
            if index != TERMINATED:
                require_finite(work.observations[index], names, step)

        for index in range(n_envs):
            check(index, self.steps)
        for row, (successor, reward) in enumerate(zip(work.successors, work.rewards, strict=True)):
            step = self.steps + row + 1
            check(successor, step)
            finite_reward(reward, step)
            check(row + n_envs, step)  # another observation, after a reset


def _sizes(envs: Sequence[gym.Env], settings: dict[str, Any]) -> Sizes:
    actions: Any = envs[0].action_space
    inputs, outputs = spaces.flatdim(envs[0].observation_space), spaces.flatdim(actions)
    actor, critic = hidden_widths(settings["policy_kwargs"])
    return Sizes(
        actor=[inputs, *actor, outputs],
        critic=[inputs, *critic, 1],
        choices=describe(actions).get("choices", []),
        n_envs=len(envs),
        n_steps=settings["n_steps"],
        batch_size=settings["batch_size"],
    )


def _orthogonal(shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
    """A uniformly random matrix with orthonormal rows or columns, whichever are fewer."""
    q, r = np.linalg.qr(random.standard_normal((max(shape), min(shape))))
    q *= np.sign(np.diag(r))
    return q if q.shape == shape else q.T
