"""The columns of an environment, under the names that it or its wrappers give them."""

import warnings
from collections.abc import Sequence

import gymnasium as gym

from markovscope.environments.columns import Columns, columns_of
from markovscope.environments.known_names import known_observation_names
from markovscope.environments.spaces import (
    image_paths,
    same_layout,
    without_images,
)
from markovscope.phrases import count


def observation_columns(env: gym.Env) -> Columns:
    """The observation's columns, named through any wrappers that keep its shape.

    An environment or wrapper can name its own, in an attribute `observation_names`.

    >>> observation_columns(gym.make("Pendulum-v1")).names
    ('cos_theta', 'sin_theta', 'angular_velocity')
    """
    return _named(env, "observation", "obs")


def action_columns(env: gym.Env) -> Columns:
    """The action's columns. An environment can name its own, in an attribute `action_names`."""
    return _named(env, "action", "action")


def columns_beside_images(env: gym.Env) -> Columns:
    """The columns of whatever in the observation is no image. There may be none."""
    if not image_paths(env.observation_space):
        return observation_columns(env)
    rest = without_images(env.observation_space)
    return Columns.of(rest) if columns_of(rest, "obs") else Columns((), rest)


class NameDimensions(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Name the observation's dimensions, for results and for other wrappers.

    Args:
        env: The environment.
        names: One for each dimension.

    >>> env = NameDimensions(gym.make("MountainCar-v0"), ["x", "speed"])
    >>> observation_columns(env).names
    ('x', 'speed')
    """

    def __init__(self, env: gym.Env, names: Sequence[str]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, names=names)
        gym.Wrapper.__init__(self, env)
        self.observation_columns = observation_columns(env).renamed(names)


def _named(env: gym.Env, role: str, prefix: str) -> Columns:
    space = getattr(env, f"{role}_space")
    unnamed = Columns.of(space, prefix)
    layer = env
    while same_layout(space, getattr(layer, f"{role}_space")):
        if isinstance(declared := getattr(layer, f"{role}_columns", None), Columns):
            untouched = declared.space == space or declared.categories
            return declared if untouched else unnamed.renamed(declared.names)
        names = getattr(layer, f"{role}_names", None)
        if role == "observation" and isinstance(names, list | tuple) and len(names) != len(unnamed):
            warnings.warn(
                f"observation_names is not used: it has {count(len(names), 'name')}, and the "
                f"observation has {count(len(unnamed), 'variable')}. Give one name for each.",
                stacklevel=1,
            )
        if names is None and role == "observation":
            names = known_observation_names(layer)
        # Some environments use `action_names` for the choices of a Discrete action.
        if isinstance(names, list | tuple) and len(names) == len(unnamed):
            return unnamed.renamed(names)
        if not isinstance(layer, gym.Wrapper):
            break
        layer = layer.env
    return unnamed
