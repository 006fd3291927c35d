"""`markovscope record`."""

import argparse
import shlex

from markovscope.cli import answers, sources

STEPS = 5_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument("--env", required=True, metavar="ID", help=sources.ENV_HELP)
    parser.add_argument(
        "--output", required=True, metavar="FILE", help="a .csv, .csv.gz or .parquet file to write"
    )
    sources.add_env_arguments(parser, steps_help=f"steps to record (default: {STEPS:,})")
    parser.set_defaults(steps=STEPS)


def run(arguments: argparse.Namespace) -> int:
    """Write the log, and return the exit status."""
    from markovscope.data.logs.writing import as_table, require_log_path, write_log
    from markovscope.phrases import count
    from markovscope.sources.driving import Driver

    require_log_path(arguments.output, *sources.input_files(arguments))
    with sources.opened(arguments) as env:
        driver = Driver(env, sources.policy_from(arguments), arguments.seed)
        trajectories = driver.gather(arguments.steps)
    for warning in driver.warnings:
        answers.tell(f"Warning: {warning}")
    write_log(arguments.output, as_table(trajectories))
    # In a CSV file labels look like amounts, which matters once there are more than two.
    labelled = [name for name, labels in trajectories.categories.items() if len(labels) > 2]
    flags = [f"--categorical={','.join(labelled)}"] if labelled else []
    if not all(name.startswith("action") for name in trajectories.action_names):
        flags.append(f"--action={','.join(trajectories.action_names)}")
    answers.tell(
        f"Wrote {count(trajectories.steps, 'step')} in {count(trajectories.episodes, 'episode')}. "
        f"To check them:\n  {shlex.join(['markovscope', 'check', arguments.output, *flags])}"
    )
    return 0
