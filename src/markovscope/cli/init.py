"""markovscope init: write a commented config to start a study from."""

import argparse
import json
import shlex
from pathlib import Path
from string import Template

from markovscope.errors import InputError
from markovscope.storage import require_writable, write_text

_STARTER = Template("""\
# A markovscope study. Change it freely: only the jobs that a change makes stale will run again.
version: 1
seeds: 3  # a count, or a list such as [4, 8, 15]
# output: results/my-study  # by default, results/ and this file's name

environments:
  # Any Gymnasium id with vector observations. For your own, write my_module:MyEnv-v0.
  $env:
    # kwargs: {}  # for gymnasium.make
    steps: 50000  # the training budget of each run

    # The clean baseline always runs. A list of values makes a condition of each.
    # The dimensions are: $dimensions.
    perturbations:
      $noise- {kind: gaussian, dimensions: [$last], variance: [0.02, 2]}
      $noise- {kind: ar, dimensions: [$last], coefficients: [0.9]}
      $drop- {kind: drop, dimensions: [$last]}  # or `dimensions: each`, for one at a time
      - {kind: observation_delay, steps: 2}
      # - {kind: action_delay, steps: 2}
      # - {kind: packet_loss, probability: 0.2}
      # - {kind: "my_module:MyWrapper", my_argument: [1, 2]}

agents:
  ppo:  # or any algorithm of Stable-Baselines3 or sb3-contrib: sac, td3, tqc, module:Class
    settings: {}  # for Stable-Baselines3, such as {learning_rate: 0.001}

# What is collected from each trained policy, and measured.
rollouts: {count: 3, steps: 2000, evaluation_episodes: 20}
mvs: {tau_max: 5, alpha: 0.05}
history_gain: {floor: 0.01}  # a smaller gain from history does not count as a violation

# measures: ["my_module:my_function"]  # from Trajectories to a number

# Retrain with the recommended history and with a frame stack, to see what each recovers.
# fixes: {recommended: true, frame_stack: 4}
""")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's flags."""
    parser.add_argument(
        "file", nargs="?", type=Path, default=Path("study.yaml"), help="default: study.yaml"
    )
    parser.add_argument(
        "--env", default="CartPole-v1", metavar="ID", help="the environment (default: CartPole-v1)"
    )


def run(arguments: argparse.Namespace) -> int:
    """Write the config, and never over an existing file."""
    file: Path = arguments.file
    require_writable(file)
    if file.exists():
        raise InputError(f"{file} exists already. Name another file: markovscope init FILE")
    write_text(file, _starter_config(arguments.env))
    print(f"Wrote {file}. Edit it, then: markovscope run --config {shlex.quote(str(file))}")
    return 0


def _starter_config(env_id: str) -> str:
    from markovscope.environments.creation import make_env
    from markovscope.environments.naming import observation_columns

    with make_env(env_id) as env:
        columns = observation_columns(env)
    names = columns.names
    return _STARTER.substitute(
        env=_yaml_text(env_id),
        dimensions=", ".join(map(_yaml_text, names)),
        last=_yaml_text(names[-1]),
        noise="# " if names[-1] in columns.categories else "",  # a category takes no noise
        drop="" if len(names) > 1 else "# ",  # the only dimension cannot be dropped
    )


def _yaml_text(text: str) -> str:
    import yaml

    is_plain = yaml.safe_dump([text], default_flow_style=True) == f"[{text}]\n"
    return text if is_plain else json.dumps(text)
