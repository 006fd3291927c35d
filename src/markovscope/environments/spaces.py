"""The parts of a nested Gymnasium space: its numbers, its images and its text."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from markovscope.data.grids import is_image


def image_paths(space: gym.Space) -> dict[str, tuple[Any, ...]]:
    """The name of each image in a space, and the keys that lead to it.

    >>> image_paths(spaces.Dict(wrist=spaces.Box(0, 1, (64, 64)), grip=spaces.Discrete(2)))
    {'wrist': ('wrist',)}
    """
    return {
        name: path
        for name, path, part in _leaves(space)
        if isinstance(part, spaces.Box) and is_image(part.shape)
    }


def text_paths(space: gym.Space) -> dict[str, tuple[Any, ...]]:
    """The name of each text field in a space, and the keys that lead to it."""
    return {name: path for name, path, part in _leaves(space) if _is_text(part)}


def part_at(whole: Any, path: Sequence[Any]) -> Any:
    """The part of a space or an observation that some keys lead to."""
    return reduce(getitem, path, whole)


def same_layout(outer: gym.Space, inner: gym.Space) -> bool:
    """Whether a wrapper that turns one space into the other leaves each variable in its place."""
    if isinstance(outer, spaces.Box) and isinstance(inner, spaces.Box):
        return outer.shape == inner.shape
    return outer is inner or outer == inner


def without_prefix(name: str, prefix: str) -> str:
    """An observation goes by its bare key, unless an action or the reward could share it."""
    key = name.removeprefix(f"{prefix}_")
    return name if prefix != "obs" or key == "reward" or key.startswith("action") else key


def _is_text(space: gym.Space) -> bool:
    """Whether a space holds strings, as `Text` and MiniGrid's mission do."""
    return space.dtype is not None and space.dtype.kind == "U"


def parts_of(space: spaces.Dict | spaces.Tuple) -> Mapping[Any, gym.Space]:
    """The parts that are not text, by key or position."""
    parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
    return {key: part for key, part in parts if not _is_text(part)}


def _leaves(
    space: gym.Space, path: tuple[Any, ...] = ()
) -> Iterator[tuple[str, tuple[Any, ...], gym.Space]]:
    """Each part of an observation that has no parts, with its name and the keys to it."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _leaves(part, (*path, key))
    else:
        name = "_".join(map(str, ("obs", *path)))
        yield (
            without_prefix(name, "obs") if path and isinstance(path[0], str) else name,
            path,
            space,
        )


def without_images(space: gym.Space) -> gym.Space:
    """An empty space takes each image's place, so that the other parts keep theirs."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, without_images(part)) for key, part in space.items()])
    if isinstance(space, spaces.Tuple):
        return spaces.Tuple(map(without_images, space))
    return spaces.Tuple(()) if image_paths(space) else space


def flatten(space: gym.Space, value: Any) -> np.ndarray:
    """A value of the space as a new float64 row, in which a category is its code."""
    # Spaces are abstract Mappings and Sequences, which makes `isinstance` slow: common ones first.
    if isinstance(space, spaces.Box):
        return np.array(value, dtype=np.float64).ravel()
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return np.array(value - space.start, dtype=np.float64).ravel()
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = [flatten(part, value[key]) for key, part in parts_of(space).items()]
        return np.concatenate([np.empty(0), *parts])
    return np.array(value, dtype=np.float64).ravel()
