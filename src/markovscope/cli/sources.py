"""The flags that name a log or an environment, which the verbs share."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from markovscope.cli.roles import add_role_arguments, roles_from
from markovscope.errors import InputError

ENV_HELP = "a Gymnasium id, or module:Env-v0"


def add_source_arguments(parser: argparse.ArgumentParser, *, steps_help: str) -> None:
    """Add (LOG | --env ID), the roles and the environment's flags."""
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("log", nargs="?", metavar="LOG", help="a log's path, or a Minari id")
    source.add_argument("--env", metavar="ID", help=ENV_HELP)
    add_role_arguments(parser)
    add_env_arguments(parser, steps_help=steps_help)


def add_env_arguments(parser: argparse.ArgumentParser, *, steps_help: str) -> None:
    """Add the flags that say how to build and drive an environment."""
    parser.add_argument("--steps", type=int, metavar="N", help=steps_help)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    group = parser.add_argument_group("for an environment")
    group.add_argument(
        "--env-kwargs", type=_json_object, metavar="JSON", help="its arguments, like '{\"g\": 3.7}'"
    )
    group.add_argument(
        "--hide",
        action="append",
        metavar="DIMENSIONS",
        help="remove these from the observation: names, globs ('*velocity*') or numbers from 0",
    )
    group.add_argument(
        "--policy",
        metavar="MODEL.zip",
        help="a saved Stable-Baselines3 model that you trust (default: random actions)",
    )
    group.add_argument(
        "--vec-normalize",
        metavar="FILE.pkl",
        help="the VecNormalize statistics that the model was trained with, if you trust them",
    )


def source_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords that the verbs share."""
    shared = {"policy": policy_from(arguments), "steps": arguments.steps, "seed": arguments.seed}
    return roles_from(arguments).keywords() | shared


def policy_from(arguments: argparse.Namespace) -> Any:
    """The value for `policy=`."""
    if arguments.vec_normalize and not arguments.policy:
        raise InputError("--vec-normalize needs --policy, the model that was trained with it.")
    return (
        (arguments.policy, arguments.vec_normalize) if arguments.vec_normalize else arguments.policy
    )


def input_files(arguments: argparse.Namespace) -> list[Path]:
    """The files that no output may replace."""
    files = [Path(arguments.policy), Path(f"{arguments.policy}.zip")] if arguments.policy else []
    files += [Path(arguments.vec_normalize)] if arguments.vec_normalize else []
    if log := getattr(arguments, "log", None):
        whole = Path(log.partition("::")[0])  # what follows is a sheet, a group or a member
        files += [Path(log), whole, *whole.rglob("*")]
    return files


@contextmanager
def opened(arguments: argparse.Namespace) -> Iterator[Any]:
    """The log's path or the environment. What the environment prints goes to stderr."""
    with redirect_stdout(sys.stderr):
        if arguments.env is None:
            if arguments.hide or arguments.env_kwargs:
                raise InputError(
                    "--hide and --env-kwargs need --env. To leave out columns of a log, "
                    "name the others with --state."
                )
            yield arguments.log
            return
        with closing(env_from(arguments)) as env:
            yield env


def env_from(arguments: argparse.Namespace) -> Any:
    """A new instance of the environment that the flags describe."""
    from markovscope.environments.creation import make_env

    env = make_env(arguments.env, arguments.env_kwargs)
    return _without(env, arguments.hide) if arguments.hide else env


def _without(env: Any, hidden: list[str]) -> Any:
    from markovscope.data.logs.roles import select_columns
    from markovscope.environments.naming import observation_columns
    from markovscope.wrappers import DropDimensions

    names = select_columns("dimension to hide", hidden, observation_columns(env).names, {})
    return DropDimensions(env, list(names)) if names else env


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError(f"give a JSON object, like '{{\"g\": 3.7}}', not {text!r}")
    return value
