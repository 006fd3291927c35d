"""Change a config from the command line."""

import warnings
from copy import deepcopy
from fnmatch import fnmatchcase
from typing import Any

from markovscope.environments.creation import make_env
from markovscope.environments.naming import observation_columns
from markovscope.errors import InputError, did_you_mean
from markovscope.study.config.documents import parse_text, tidy
from markovscope.study.config.model import keyed_by_name


def apply_override(document: dict[str, Any], assignment: str) -> None:
    """Apply one KEY=VALUE, whose key is a dotted path that may hold globs and list positions.

    >>> study = {"environments": {"CartPole-v1": None, "Acrobot-v1": {"steps": 9}}}
    >>> apply_override(study, "environments.*.steps=2e4")
    >>> study
    {'environments': {'CartPole-v1': {'steps': 20000}, 'Acrobot-v1': {'steps': 20000}}}
    """
    key, equals, text = assignment.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set needs KEY=VALUE, such as mvs.tau_max=3, not {assignment!r}.")
    value = tidy(parse_text(text, f"The value of --set {key}"))
    path = key.strip().split(".")
    _assign(document, path, value, key)
    if path[0] in ("agents", "fixes"):
        _warn_where_replaced(document, path[0], key.strip())


def _warn_where_replaced(document: dict[str, Any], section: str, key: str) -> None:
    listed = document.get("environments")
    if not isinstance(listed, dict):
        return
    for name, entry in listed.items():
        if isinstance(entry, dict) and entry.get(section) is not None:
            warnings.warn(
                f"--set {key} does not reach {name}, which has its own `{section}`. "
                f"For that, set environments.{name}.{key}.",
                stacklevel=2,
            )


def _assign(holder: Any, path: list[str], value: Any, whole_key: str) -> None:
    step, rest = _first_step(holder, path)
    places: list[Any]
    if isinstance(holder, list) and step.isdecimal() and int(step) < len(holder):
        places = [int(step)]
    elif isinstance(holder, dict):
        places = [key for key in holder if fnmatchcase(str(key), step)] if "*" in step else [step]
    else:
        places = []
    if not places:
        raise InputError(f"--set {whole_key}: the config has nothing at {step!r} to set.")
    for place in places:
        if not rest:
            holder[place] = deepcopy(value)
            continue
        if isinstance(holder, dict) and holder.get(place) is None:
            holder[place] = {}
        if place in ("environments", "agents"):
            holder[place] = keyed_by_name(holder[place])
        _assign(holder[place], rest, value, whole_key)


def _first_step(holder: Any, path: list[str]) -> tuple[str, list[str]]:
    """A name in the config may hold dots itself, as lab.envs:Boiler-v0 does."""
    for length in range(len(path), 1, -1):
        if isinstance(holder, dict) and (name := ".".join(path[:length])) in holder:
            return name, path[length:]
    return path[0], path[1:]


def choose_environment(document: dict[str, Any], env: str, *, may_add: bool) -> None:
    """Keep one environment of the study, by name or id."""
    listed = document.get("environments")
    listed = listed if isinstance(listed, dict) else {}
    chosen = {
        name: entry
        for name, entry in listed.items()
        if name == env or (isinstance(entry, dict) and entry.get("id") == env)
    }
    if not chosen and listed and not may_add:
        raise InputError(
            f"--env {env} is not in the config. {did_you_mean(env, map(str, listed))}".strip()
        )
    document["environments"] = chosen or {
        env: {"perturbations": _first_perturbations(env)} if may_add else {}
    }


def _first_perturbations(env_id: str) -> list[dict[str, Any]]:
    """What `--env` does to an environment that the default study does not list."""
    with make_env(env_id) as env:
        has_categories = bool(observation_columns(env).categories)
    drops = {"kind": "drop", "dimensions": "each"}
    if has_categories:  # noise cannot be added to a category
        return [drops, {"kind": "observation_delay", "steps": 1}]
    return [
        drops,
        {"kind": "gaussian", "dimensions": "all", "variance": 0.1},
        {"kind": "ar", "dimensions": "all", "coefficients": [0.9]},
    ]
