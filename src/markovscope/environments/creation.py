"""Create an environment from its id, with errors that say what to do."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import gymnasium as gym

import markovscope.environments.heating  # noqa: F401 (registers its id)
from markovscope.errors import InputError, import_extra
from markovscope.importing import look_in_current_folder

_SUITES = {
    "ALE/": "ale_py",
    "BabyAI-": "minigrid",
    "MinAtar/": "minatar.gym",
    "MiniGrid-": "minigrid",
}
# Among so many ids, one is always somewhat alike: FetchReach shares 59% with Reacher.
_LIKENESS_OF_A_TYPO = 0.75


def make_env(env_id: str, kwargs: Mapping[str, Any] | None = None) -> gym.Env:
    """Create a registered environment, or a user's own given as `module:Env-v0`.

    >>> make_env("Cartpole-v1")
    Traceback (most recent call last):
    markovscope.errors.InputError: There is no environment ... Did you mean 'CartPole-v1'?...
    """
    module, colon, name = env_id.rpartition(":")
    if colon:
        _import_users_module(module, env_id)
    elif name.startswith("popgym-"):
        import_extra("popgym", "popgym")
    elif name not in gym.registry:
        _register_suite(name)
    _require_registered(name)
    if str(getattr(gym.registry.get(name), "entry_point", "")).startswith("gymnasium.envs.mujoco"):
        import_extra("mujoco", "mujoco")
    # The passive checker is one more Python call in every step of training.
    arguments: dict[str, Any] = {"disable_env_checker": True, **(kwargs or {})}
    try:
        return gym.make(name, **arguments)
    except Exception as error:  # a constructor is the user's code, and may raise anything
        given = f" with the arguments {dict(kwargs)}" if kwargs else ""
        cause = str(error).partition(" was raised from the environment creator")[0]
        raise InputError(
            f"The environment {env_id!r} could not be created{given}. "
            f"{type(error).__name__}: {cause}"
        ) from error


def _register_suite(name: str) -> None:
    """Import the package that an id belongs to, as its users would before `gym.make`."""
    for prefix, module in _SUITES.items():
        if name.startswith(prefix):
            package = module.partition(".")[0]
            if find_spec(package) is None:
                raise InputError(f"{name!r} needs a package that is missing: pip install {package}")
            _import_users_module(module, name)
            if prefix == "MinAtar/" and not any(known.startswith(prefix) for known in gym.registry):
                import_module(module).register_envs()


def _import_users_module(module: str, env_id: str) -> None:
    look_in_current_folder(module)
    try:
        import_module(module)
    except Exception as error:
        raise InputError(
            f"The module {module!r} of {env_id!r} could not be imported "
            f"({type(error).__name__}: {error}). Write the id as module:Env-v0, and put the "
            "module in the current folder, on PYTHONPATH or in an installed package."
        ) from error


def _require_registered(name: str) -> None:
    versions = [spec.id for spec in gym.registry.values() if spec.id.rpartition("-v")[0] == name]
    if name in gym.registry or versions:
        return
    ids = {_unversioned(known): known for known in sorted(gym.registry)}
    nearest = get_close_matches(_unversioned(name), ids, n=1, cutoff=_LIKENESS_OF_A_TYPO)
    guess = f"Did you mean {ids[nearest[0]]!r}? " if nearest else ""
    raise InputError(
        f"There is no environment {name!r}. {guess}"
        f"If a package or a file of yours registers it, name that module: MODULE:{name}"
    )


def _unversioned(env_id: str) -> str:
    return re.sub(r"-v\d+$", "", env_id).casefold()
