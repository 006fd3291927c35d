"""Vector environments as separate copies, whichever library batches them and however they reset."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array

from markovscope.environments.columns import Columns
from markovscope.environments.known_names import known_observation_names
from markovscope.environments.naming import action_columns, observation_columns
from markovscope.environments.spaces import image_paths, same_layout


class Transition(NamedTuple):
    """What a step gave. At an episode's end, `observation` is its final one."""

    observation: Any
    reward: Any
    terminated: bool
    truncated: bool


class CopyStep(NamedTuple):
    """What one call of a vector environment's `step` did to one copy.

    Attributes:
        transition: None if the call only reset the copy.
        first_observation: That of a new episode, if the call began one.
    """

    transition: Transition | None
    first_observation: Any = None


class Batch(ABC):
    """A vector environment, with the spaces of one copy."""

    def __init__(self, envs: Any) -> None:
        self.envs, self.size = envs, int(envs.num_envs)
        self.observation_space = getattr(envs, "single_observation_space", envs.observation_space)
        self.action_space = getattr(envs, "single_action_space", envs.action_space)

    @staticmethod
    def of(envs: Any) -> "Batch":
        """Read a vector environment of Gymnasium, Stable-Baselines3 or SuperSuit."""
        if is_sb3_vec_env(envs):
            return Sb3Batch(envs)
        if hasattr(envs, "single_observation_space"):
            return GymnasiumBatch(envs)
        return SuperSuitBatch(envs)

    def reset(self, seed: int) -> list[Any]:
        """Reset every copy, and give their first observations."""
        return self.split(self.envs.reset(seed=seed)[0])

    def step(self, actions: Sequence[Any]) -> list[CopyStep]:
        """Take one action for each copy."""
        return self.read(self.envs.step(stack(self.action_space, actions)))

    @abstractmethod
    def read(self, returned: tuple[Any, ...]) -> list[CopyStep]:
        """Split up what the vector environment's `step` returned."""

    def action_mask(self, index: int) -> Any:
        """What `action_masks` returns in a copy that runs in another process."""
        return self.envs.unwrapped.call("action_masks")[index]

    def one_copy(self) -> "Relay":
        """A stand-in with the spaces and the names of one copy."""
        relay = Relay(self.observation_space, self.action_space)
        if not image_paths(self.observation_space):
            relay.observation_columns = batch_columns(self.envs, self.observation_space, None)
        copies = local_copies(self.envs)
        if copies and same_layout(self.action_space, copies[0].action_space):
            relay.action_names = action_columns(copies[0]).names
        return relay

    def split(self, observations: Any) -> list[Any]:
        """Each copy's part of a batch."""
        return [item_of(observations, index) for index in range(self.size)]


class GymnasiumBatch(Batch):
    """Gymnasium's `VectorEnv`, in any autoreset mode."""

    def __init__(self, envs: VectorEnv) -> None:
        super().__init__(envs)
        # In Gymnasium 1.2.0, vector environments of one class share their metadata.
        declared = envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self.mode = AutoresetMode(getattr(envs.unwrapped, "autoreset_mode", declared))
        self.ended = np.zeros(self.size, dtype=bool)

    def reset(self, seed: int) -> list[Any]:
        self.ended[:] = False
        return super().reset(seed)

    def step(self, actions: Sequence[Any]) -> list[CopyStep]:
        steps = super().step(actions)
        if self.mode is AutoresetMode.DISABLED and self.ended.any():
            steps = deepcopy(steps)  # the reset may write into the same arrays
            observations = self.envs.reset(options={"reset_mask": self.ended.copy()})[0]
            for index in np.flatnonzero(self.ended).tolist():
                steps[index] = CopyStep(steps[index].transition, item_of(observations, index))
        return steps

    def read(self, returned: tuple[Any, ...]) -> list[CopyStep]:
        observations, rewards, terminated, truncated, info = returned
        steps = []
        for index, observation in enumerate(self.split(observations)):
            outcome = rewards[index], bool(terminated[index]), bool(truncated[index])
            ends = outcome[1] or outcome[2]
            if self.mode is AutoresetMode.NEXT_STEP and self.ended[index]:
                steps.append(CopyStep(None, observation))
            elif self.mode is AutoresetMode.SAME_STEP and ends:
                holder, key = final_observation_place(info, index)
                steps.append(CopyStep(Transition(holder[key], *outcome), observation))
            else:
                steps.append(CopyStep(Transition(observation, *outcome)))
            self.ended[index] = ends
        return steps


class SuperSuitBatch(Batch):
    """SuperSuit's vector environments, in which each agent of a PettingZoo game is a copy."""

    def read(self, returned: tuple[Any, ...]) -> list[CopyStep]:
        observations, *outcomes, infos = returned
        return [
            CopyStep(Transition(info["terminal_observation"], *outcome), observation)
            if "terminal_observation" in info
            else CopyStep(Transition(observation, outcome[0], False, False))
            for observation, info, *outcome in zip(
                self.split(observations), infos, *outcomes, strict=True
            )
        ]


class Sb3Batch(Batch):
    """Stable-Baselines3's `VecEnv`."""

    def reset(self, seed: int) -> list[Any]:
        with suppress(AttributeError):  # SuperSuit's VecEnv cannot be seeded
            self.envs.seed(seed)
        return self.split(self.envs.reset())

    def read(self, returned: tuple[Any, ...]) -> list[CopyStep]:
        observations, *outcomes = returned
        steps = []
        for observation, reward, done, info in zip(
            self.split(observations), *outcomes, strict=True
        ):
            if done:
                cut = bool(info.get("TimeLimit.truncated"))
                last = Transition(info["terminal_observation"], reward, not cut, cut)
                steps.append(CopyStep(last, observation))
            else:
                steps.append(CopyStep(Transition(observation, reward, False, False)))
        return steps

    def action_mask(self, index: int) -> Any:
        return self.envs.env_method("action_masks", indices=index)[0]


class Relay(gym.Env[Any, Any]):
    """Returns whatever was last put in `result`, so that wrappers can take steps made elsewhere."""

    observation_columns: Columns
    action_names: tuple[str, ...]

    def __init__(self, observation_space: gym.Space, action_space: gym.Space) -> None:
        self.observation_space, self.action_space = observation_space, action_space
        self.result: Any = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Return `result` as the first observation."""
        return self.result, {}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Return `result`, a `Transition`."""
        observation, reward, terminated, truncated = self.result
        return observation, reward, terminated, truncated, {}


def final_observation_place(info: Any, index: int) -> tuple[Any, Any]:
    """The container and the key under which same-step autoreset keeps a copy's last observation."""
    return (info[index], "final_obs") if isinstance(info, list) else (info["final_obs"], index)


def is_vector_env(source: Any) -> bool:
    """Whether `Batch.of` can read this."""
    return isinstance(source, VectorEnv) or is_sb3_vec_env(source)


def is_sb3_vec_env(source: Any, kind: str = "VecEnv") -> bool:
    """Whether this is an instance of the named class. Stable-Baselines3 is slow to import."""
    module = sys.modules.get("stable_baselines3.common.vec_env")
    return module is not None and isinstance(source, getattr(module, kind))


def layers(envs: Any) -> Iterator[Any]:
    """An environment's wrappers from the outermost, and then the environment itself."""
    while is_vector_env(envs) or isinstance(envs, gym.Env):
        yield envs
        envs = vars(envs).get("venv", vars(envs).get("env"))


def local_copies(envs: Any) -> Sequence[gym.Env]:
    """The copies as environments of their own. There are none if they run in other processes."""
    return [copy for copy in getattr(envs.unwrapped, "envs", ()) if isinstance(copy, gym.Env)]


def item_of(batch: Any, index: int) -> Any:
    """One environment's part of a batch of observations."""
    if isinstance(batch, dict):
        return {key: item_of(part, index) for key, part in batch.items()}
    if isinstance(batch, tuple):  # of a Tuple space's parts, or of each copy's text
        is_text = isinstance(batch[0], str)
        return batch[index] if is_text else tuple(item_of(part, index) for part in batch)
    return batch[index]


def stack(space: gym.Space, values: Sequence[Any]) -> Any:
    """One value of a space for each copy, as a batch."""
    empty: Any = create_empty_array(space, len(values))
    return concatenate(space, values, empty)


def batch_columns(envs: Any, space: gym.Space, names: Sequence[str] | None) -> Columns:
    """The columns of one observation. Copies that run in other processes cannot give names."""
    columns = _read_columns(envs, space)
    return columns if names is None else columns.renamed(names)


def _read_columns(envs: Any, space: gym.Space) -> Columns:
    unnamed = Columns.of(space)
    for layer in layers(envs):
        declared = vars(layer).get("observation_columns")
        if declared is not None and declared.space == space:
            return cast(Columns, declared)
    if copies := local_copies(envs):
        if copies[0].observation_space == space:
            return observation_columns(copies[0])
        same_shape = same_layout(space, copies[0].observation_space)
        names = observation_columns(copies[0]).names if same_shape else None
    else:
        names = known_observation_names(envs.unwrapped)
    return unnamed.renamed(names) if names and len(names) == len(unnamed) else unnamed
