"""The fix for images: stack frames, and add any other history as a vector beside them."""

from collections import deque
from collections.abc import Mapping
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from markovscope.data.images import stack_frames
from markovscope.environments.batches import Relay, Transition
from markovscope.environments.columns import Column, Columns
from markovscope.environments.naming import action_columns, columns_beside_images
from markovscope.environments.parameters import checked
from markovscope.environments.spaces import image_paths, part_at
from markovscope.environments.step_values import snapshot
from markovscope.environments.wrapped_copies import Wrap
from markovscope.errors import InputError, require_known

# Wrappers need something to observe, so a zero leads their vector, and is cut off again.
PLACEHOLDER = "(zero)"


class StackFrames(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Join each image with those before it along the channels. A reset repeats the first frame.

    Unlike Gymnasium's `FrameStackObservation`, this adds no fourth axis, which convolutional
    policies refuse, and it leaves the rest of a `Dict` as it is.

    Args:
        env: An environment that observes images.
        frames: How many to stack, the present one included: for all images, or by name.
    """

    def __init__(self, env: gym.Env, frames: int | Mapping[str, int]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, frames=frames)
        gym.Wrapper.__init__(self, env)
        paths = image_paths(env.observation_space)
        if not paths:
            raise InputError(f"There is no image to stack in {env.observation_space}.")
        counts = frames if isinstance(frames, Mapping) else dict.fromkeys(paths, frames)
        self._stacks: dict[tuple[Any, ...], deque[np.ndarray]] = {}
        require_known(counts, paths, "There is no image")
        for name, count in counts.items():
            self._stacks[paths[name]] = deque(maxlen=checked("frames", count))
            box = part_at(env.observation_space, paths[name])
            low, high = (stack_frames([bound] * count) for bound in (box.low, box.high))
            stacked = spaces.Box(low, high, dtype=box.dtype)
            self.observation_space = _with_part(self.observation_space, paths[name], stacked)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset, and forget the last episode's frames."""
        observation, info = self.env.reset(seed=seed, options=options)
        for path, stack in self._stacks.items():
            stack.extend([np.array(part_at(observation, path))] * (stack.maxlen or 1))
        return self._stacked(observation), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Step, and add the new frames."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._stacked(observation), reward, terminated, truncated, info

    def _stacked(self, observation: Any) -> Any:
        for path, stack in self._stacks.items():
            stack.append(np.array(part_at(observation, path)))
            observation = _with_part(observation, path, stack_frames(stack))
        return observation


class BesideImages(gym.Wrapper):
    """Wrap what is no image. The observation is a `Dict` of the images, and the rest as `vector`.

    Args:
        env: An environment that observes images.
        wrap: Makes a wrapper that takes a flat `Box`, and appends to it.
    """

    def __init__(self, env: gym.Env, wrap: Wrap) -> None:
        super().__init__(env)
        self._paths, self._rest = image_paths(env.observation_space), columns_beside_images(env)
        columns = Columns.vector([Column(PLACEHOLDER, 0, 1), *self._rest])
        self._relay = Relay(columns.space, env.action_space)
        self._relay.observation_columns = columns
        self._relay.action_names = action_columns(env).names
        self._wrapper = wrap(self._relay)
        box = cast(spaces.Box, self._wrapper.observation_space)
        images = {name: part_at(env.observation_space, path) for name, path in self._paths.items()}
        self.observation_space = spaces.Dict(
            images | {"vector": spaces.Box(box.low[1:], box.high[1:])}
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset the environment and the wrapper."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._relay.result = self._vector(observation)
        return self._joined(observation, self._wrapper.reset()[0]), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Step the environment and the wrapper."""
        taken = snapshot(action)
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._relay.result = Transition(self._vector(observation), reward, terminated, truncated)
        joined = self._joined(observation, self._wrapper.step(taken)[0])
        return joined, reward, terminated, truncated, info

    def _vector(self, observation: Any) -> np.ndarray:
        return np.append(0, self._rest.encode(observation)).astype(np.float32)

    def _joined(self, observation: Any, vector: np.ndarray) -> dict[str, Any]:
        images = {name: part_at(observation, path) for name, path in self._paths.items()}
        return images | {"vector": vector[1:]}


def _with_part(whole: Any, path: tuple[Any, ...], part: Any) -> Any:
    """A copy of a space or an observation, with one part replaced."""
    if not path:
        return part
    key, changed = path[0], _with_part(whole[path[0]], path[1:], part)
    kind = type(whole)
    if isinstance(whole, Mapping):
        return kind([(k, changed if k == key else v) for k, v in whole.items()])
    return kind(changed if index == key else v for index, v in enumerate(whole))
