"""Observations as a network takes them: one float32 vector, with choices one-hot."""

import re
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from markovscope.environments.columns import Columns
from markovscope.errors import InputError

Description = dict[str, Any]

# Stable-Baselines3 makes each key of a Dict an attribute of a torch module, which has these.
_TAKEN_BY_TORCH = re.compile(
    "apply|bfloat16|buffers|children|clear|compile|cpu|cuda|double|eval|float|forward|half|ipu"
    "|items|keys|modules|mtia|parameters|pop|to|train|training|type|update|values|xpu"
)


def describe(space: gym.Space) -> Description:
    """What encoding needs to know of a space, as JSON values.

    >>> describe(spaces.Tuple([spaces.Box(0, 1, (3,)), spaces.Discrete(2)]))
    {'parts': [[0, {'numbers': 3}], [1, {'choices': [2], 'starts': [0]}]]}
    """
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        return {"parts": [[key, describe(part)] for key, part in parts]}
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
        return {"choices": np.ravel(sizes).tolist(), "starts": np.ravel(space.start).tolist()}
    if isinstance(space, spaces.Box):
        return {"numbers": space.low.size}
    return {"numbers": len(Columns.of(space))}  # which refuses spaces of no fixed size


def require_trainable(space: gym.Space) -> None:
    """Refuse observations that the trainers' networks, which take vectors, would misread."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for part in space.values() if isinstance(space, spaces.Dict) else space:
            require_trainable(part)
    elif isinstance(space, spaces.Box) and len(space.shape) >= 3 and space.dtype == np.uint8:
        raise InputError(
            f"Stable-Baselines3 takes a uint8 Box of shape {space.shape} for an image, and the "
            "trainers take none. Wrap the environment in gymnasium.wrappers.FlattenObservation."
        )
    else:
        Columns.of(space)  # which refuses images and spaces of no fixed size


def encoded_width(description: Description) -> int:
    """The length of an encoded observation."""
    if "parts" in description:
        return sum(encoded_width(part) for _, part in description["parts"])
    return int(description.get("numbers") or sum(description["choices"]))


def encoder(description: Description) -> Callable[[Any], np.ndarray]:
    """The function that encodes an observation, as Stable-Baselines3 does.

    >>> encoder({"choices": [3], "starts": [0]})(1)
    array([0., 1., 0.], dtype=float32)
    """
    if "parts" in description:
        parts = [(key, encoder(part)) for key, part in description["parts"]]
        return lambda value: np.concatenate([encode(value[key]) for key, encode in parts])
    if "numbers" in description:
        return lambda value: np.asarray(value, dtype=np.float32).ravel()
    sizes = np.array(description["choices"])
    offsets, total = np.cumsum(sizes) - sizes - description["starts"], sizes.sum()

    def one_hot(value: Any) -> np.ndarray:
        vector = np.zeros(total, dtype=np.float32)
        vector[offsets + np.ravel(value)] = 1
        return vector

    return one_hot


def sb3_reads(space: gym.Space, *, nested: bool = False) -> bool:
    """Whether Stable-Baselines3 takes these observations as they are, or needs them flattened."""
    if isinstance(space, spaces.Dict):
        return not nested and all(
            _can_name_a_module(key) and sb3_reads(part, nested=True) for key, part in space.items()
        )
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return not space.start.any() and np.ndim(space.start) <= 1
    return isinstance(space, spaces.Box | spaces.MultiBinary) and len(space.shape) > 0


def _can_name_a_module(key: Any) -> bool:
    return isinstance(key, str) and "." not in key and not _TAKEN_BY_TORCH.fullmatch(key)
