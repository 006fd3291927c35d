"""Build the environment that a run sees."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym

from markovscope.environments.creation import make_env
from markovscope.environments.history import History
from markovscope.environments.naming import NameDimensions
from markovscope.environments.perturbations import from_dict


def make_clean_env(
    env_id: str, kwargs: Mapping[str, Any], dimensions: Sequence[str] | None
) -> gym.Env:
    """An environment with the names that the config gives its dimensions."""
    env = make_env(env_id, dict(kwargs))
    return env if dimensions is None else NameDimensions(env, dimensions)


def make_run_env(
    setting: Mapping[str, Any], history: History | None = None, *, trained: bool = False
) -> gym.Env:
    """The environment of `Run.setting`, with some history added.

    A fault that begins during training has already begun when `trained` is set.
    """
    perturbation = from_dict(setting["perturbation"])
    if trained:
        perturbation = perturbation.for_rollouts()
    env = perturbation.wrap(make_clean_env(setting["id"], setting["kwargs"], setting["dimensions"]))
    for wrapper in setting.get("wrappers", ()):
        env = from_dict(wrapper).wrap(env)
    return history.wrap(env) if history else env
