"""Training by stock Stable-Baselines3: seeded, on one CPU thread."""

import io
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, configure
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.noise import NormalActionNoise, OrnsteinUhlenbeckActionNoise
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from markovscope.agents.agent import Agent
from markovscope.agents.algorithms import CLASS_SETTINGS, algorithm_class, named_class, policy_class
from markovscope.agents.encoding import describe, sb3_reads
from markovscope.agents.model_file import Actor, write_model
from markovscope.agents.normalization import statistics_path
from markovscope.agents.ppo_settings import linear_start
from markovscope.agents.progress import TrainingProgress, diverged
from markovscope.agents.recorder import finite_reward, require_finite
from markovscope.agents.sb3_policy import all_generators_kept
from markovscope.agents.sb3_recurrent import train_on_whole_sequences
from markovscope.environments.naming import observation_columns
from markovscope.errors import InputError, import_extra
from markovscope.storage import PathLike, atomic_path

_NOISES = {"normal": NormalActionNoise, "ornstein-uhlenbeck": OrnsteinUhlenbeckActionNoise}
_BUILDABLE: set[str] = set()


class Sb3Learner:
    """One of Stable-Baselines3's algorithms on some copies of an environment."""

    def __init__(self, envs: Sequence[gym.Env], agent: Agent, seed: int) -> None:
        self._env, self._agent, self._seed = envs[0], agent, seed
        self._episodes = [_CheckedEpisodes(env, len(envs)) for env in envs]
        try:
            with _one_thread(), all_generators_kept():
                self.model = _build(self._episodes, agent, seed)
        except InputError:
            raise
        except Exception as error:  # SB3 and torch refuse settings with errors of many kinds
            raise InputError(
                f"{agent.algorithm} refuses these settings or this environment. "
                f"{type(error).__name__}: {error}"
            ) from error
        if agent.algorithm == "recurrent_ppo":
            train_on_whole_sequences(self.model.policy)
        if self.model.tensorboard_log:
            import_extra("tensorboard", "tensorboard")
        elif not self.model.verbose:
            self.model.set_logger(Logger(None, []))  # the default leaves a temporary folder behind

    def log_to(self, folder: PathLike) -> None:
        """Write all that the algorithm logs for TensorBoard."""
        import_extra("tensorboard", "tensorboard")
        formats = ["tensorboard", "stdout"] if self.model.verbose else ["tensorboard"]
        self.model.set_logger(configure(str(folder), formats))

    def learn(self, progress: TrainingProgress) -> None:
        """Train until `progress.steps`."""
        for copy in self._episodes:
            copy.on_episode_end = progress.episode_ended
        with _one_thread(), all_generators_kept():
            self.model.set_random_seed(self._seed)
            try:
                self.model.learn(progress.steps, callback=_Reporter(progress, self.save))
            finally:  # torch raises on NaN weights in some algorithms, and not in others
                if not all(weights.isfinite().all() for weights in self.model.policy.parameters()):
                    raise diverged(self.model.num_timesteps)

    def save(self, path: PathLike) -> None:
        """Write the model as it stands."""
        saved = io.BytesIO()
        self.model.save(saved)
        with zipfile.ZipFile(saved) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        write_model(
            path, members, algorithm=self._agent.algorithm, env=self._env, actor=self._actor()
        )
        if (statistics := self.model.get_vec_normalize_env()) is not None:
            with atomic_path(statistics_path(Path(path))) as unfinished:
                statistics.save(unfinished)

    def _actor(self) -> Actor | None:
        """The actor, where it is a plain perceptron that numpy can run."""
        policy, algorithm = self.model.policy, self._agent.algorithm
        if (
            algorithm not in ("ppo", "a2c", "dqn", "sac")
            or "policy" in self._agent.settings
            or self.model.use_sde
            or policy.activation_fn not in (torch.nn.Tanh, torch.nn.ReLU)
            or policy.features_extractor_class not in (FlattenExtractor, CombinedExtractor)
            or isinstance(self.model.action_space, spaces.MultiBinary)
        ):
            return None
        if algorithm == "dqn":
            modules = list(policy.q_net.q_net)
        elif algorithm == "sac":
            modules = [*policy.actor.latent_pi, policy.actor.mu]
        else:
            modules = [*policy.mlp_extractor.policy_net, policy.action_net]
        layers = [
            (module.weight.detach().numpy(), module.bias.detach().numpy())
            for module in modules
            if isinstance(module, torch.nn.Linear)
        ]
        log_std = policy.log_std.detach().numpy() if hasattr(policy, "log_std") else None
        return Actor(layers, policy.activation_fn.__name__, log_std, squashed=algorithm == "sac")


def require_buildable(agent: Agent, env: gym.Env) -> None:
    """Build the model without training it, so that its algorithm can refuse what it must."""
    case = repr((agent, describe(env.observation_space), env.action_space))
    if case not in _BUILDABLE:
        Sb3Learner([_SpacesOnly(env) for _ in range(agent.n_envs)], agent, seed=0)
        _BUILDABLE.add(case)
    if agent.algorithm == "maskable_ppo" and not env.has_wrapper_attr("action_masks"):
        raise InputError("maskable_ppo needs an environment with a method action_masks. Use ppo.")


class _SpacesOnly(gym.Env):
    def __init__(self, env: gym.Env) -> None:
        self.observation_space, self.action_space = env.observation_space, env.action_space


class _Reporter(BaseCallback):
    def __init__(self, progress: TrainingProgress, save: Callable[[PathLike], None]) -> None:
        super().__init__()
        self._progress, self._save = progress, save

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self._progress.updated(self.model.num_timesteps, self._save)

    _on_training_end = _on_rollout_start


class _CheckedEpisodes(gym.Wrapper):
    """Refuses numbers that are not finite, and reports each episode's return before any scaling."""

    def __init__(self, env: gym.Env, copies: int) -> None:
        super().__init__(env)
        self.on_episode_end: Callable[[float, int], None] = lambda episode_return, step: None
        self._columns, self._copies = observation_columns(env), copies
        self._steps, self._return = 0, 0.0

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**options)
        self._return = 0.0
        return self._checked(observation), info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._steps += 1
        observation, reward = self._checked(observation), finite_reward(reward, self._steps)
        self._return += reward
        if terminated or truncated:
            self.on_episode_end(self._return, self._steps * self._copies)
        return observation, reward, terminated, truncated, info

    def _checked(self, observation: Any) -> Any:
        require_finite(self._columns.flatten(observation), self._columns.names, self._steps)
        return observation


def _build(envs: Sequence[gym.Env], agent: Agent, seed: int) -> Any:
    keywords = _keywords(agent.settings)
    vector: Any = DummyVecEnv([partial(_monitored, env) for env in envs])
    if normalize := keywords.pop("normalize", False):
        if not sb3_reads(envs[0].observation_space):
            raise InputError("normalize needs a Box, or a Dict of them. Flatten the observations.")
        discount = {"gamma": keywords["gamma"]} if "gamma" in keywords else {}
        vector = VecNormalize(vector, **discount | ({} if normalize is True else normalize))
    if noise := keywords.pop("noise_type", None):
        spread = np.full(vector.action_space.shape, keywords.pop("noise_std"))
        keywords["action_noise"] = _NOISES[noise](0 * spread, spread)
    algorithm = algorithm_class(agent.algorithm)
    keyed = isinstance(vector.observation_space, spaces.Dict)
    policy = policy_class(algorithm, keywords.pop("policy", None), keyed=keyed)
    return algorithm(policy, vector, seed=seed, device="cpu", **keywords)


def _monitored(env: gym.Env) -> gym.Env:
    return Monitor(
        env if sb3_reads(env.observation_space) else gym.wrappers.FlattenObservation(env)
    )


def _keywords(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Turn names and schedules into the objects that Stable-Baselines3 takes."""
    keywords = dict(settings)
    for name, value in settings.items():
        if isinstance(value, dict):
            keywords[name] = _keywords(value)
        elif name in CLASS_SETTINGS and value is not None:
            keywords[name] = named_class(name, str(value))
        elif name == "train_freq" and isinstance(value, list):
            keywords[name] = tuple(value)
        elif (start := linear_start(value)) is not None:
            keywords[name] = LinearSchedule(start, 0.0, 1.0)
    return keywords


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
