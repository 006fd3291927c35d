"""The manual's shell commands, each run as far as is cheap and possible offline."""

import argparse
import io
import json
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from mcap.writer import Writer

from markovscope.cli.main import build_parser, main
from markovscope.study.config.loading import load_config
from markovscope.study.runner.launch import Launch, find_profile

ROOT = Path(__file__).parents[2]

_ACCOUNT = "needs an AWS account"
_HEAD_NODE = "needs the head node's /shared, or its run"
_CHECK_AWS = "needs ParallelCluster's own environment, so `make check-aws` does it"
# By their first words. Any other command that cannot be run fails its page's test.
NOT_RUN = {
    "aws cloudformation wait": _ACCOUNT,
    "aws s3 cp": _ACCOUNT,
    "aws ssm start-session": _ACCOUNT,
    "pcluster create-cluster": _ACCOUNT,
    "pcluster delete-cluster": _ACCOUNT,
    "pcluster describe-cluster": _ACCOUNT,
    "git archive --prefix markovscope/ HEAD | aws": _ACCOUNT,
    "tar cz -C results paper | aws": _ACCOUNT,
    "export AWS_DEFAULT_REGION=us-east-1": "only serves the commands that need an account",
    "python3 -m venv .tools/pcluster": _CHECK_AWS,
    "pip install --requirement aws/requirements.txt": _CHECK_AWS,
    "python aws/validate.py aws/cluster.yaml": _CHECK_AWS,
    "curl -LO": "needs the internet",
    "bash Miniforge3-Linux-x86_64.sh": _HEAD_NODE,
    "conda/bin/conda create": _HEAD_NODE,
    "cd /shared": _HEAD_NODE,
    "cd markovscope": _HEAD_NODE,
    "mkdir -p /shared/tmp": _HEAD_NODE,
    "tail -f run.log": _HEAD_NODE,
}

# Flags that keep the commands quick.
FEWER_STEPS = {
    "check": "--steps 1000",
    "matrix": "--steps 1000",
    "payoff": "--steps 600 --budget 1e-6",
    "probe": "--steps 400 --no-verify",
    "select": "--steps 1000",
    "verify": "--runs 0",  # tests/study/verification reruns a sample, which would double the time
}
ONE_RUN = "--steps 1 --budget 1e-6 --workers 1 --folder runs"
FEW_JOBS = ["--config", "seeds=1", "--batch", "tabulate=1/10"]
TINY_STUDY = (
    "--cores 1 --seeds 1 --set stages=[random] --set environments.*.perturbations=[] "
    "--set random_reference=false --set rollouts.count=1 --set rollouts.steps=300 "
    "--set mvs.tau_max=2 --set history_gain=false"
)


def commands(language, text):
    """Each command's words, and the first words of the output that a console block shows."""
    if language == "console":
        lines = re.findall(r"^\$ (.*)\n([^$.(\n]*)", text, re.MULTILINE)
    else:
        lines = [(line, "") for line in text.replace("\\\n", "").splitlines() if language == "sh"]
    return [(words, shown) for line, shown in lines if (words := _words(line))]


def _words(line):
    """A line without its comment, its variables, and what sends it to the background."""
    line = re.sub(r"^\w+=\$\((.*)\)$", r"\1", line)
    line = re.sub(r"^nohup \.venv/bin/(.*) > \S+ 2>&1 &$", r"\1", line)
    return shlex.split(re.sub(r"^(\w+=\S+\s*)+", "", line), comments=True)


def excuse(words):
    """The key of `NOT_RUN` that a command falls under, or None."""
    return next((key for key in NOT_RUN if words[: len(key.split())] == key.split()), None)


def run_command(words, shown="", *, real_study=False):
    """Run a command, unless it has an excuse. A study runs only if its results are needed."""
    match words:
        case ["markovscope", "run", *flags] if real_study:
            assert main(["run", *flags, *TINY_STUDY.split()]) == 0
        case ["markovscope", "run", *flags]:
            _load_study(flags)
        case ["markovscope", *arguments]:
            _run_on_few_steps(arguments, shown)
        case ["snakemake", *flags]:
            assert "roll_out" in dry_run([*flags, "--snakefile", ROOT / "Snakefile", *FEW_JOBS])
        case ["make", *targets]:
            done = subprocess.run(["make", "--dry-run", *targets], cwd=ROOT, capture_output=True)
            assert done.returncode == 0, done.stderr
        case ["python", "-m", module, *arguments] if module.startswith("benchmarks."):
            _parse_benchmark(import_module(module), arguments)
        case _:
            assert excuse(words), f"Run this, or say in NOT_RUN why not: {shlex.join(words)}"


def dry_run(arguments):
    """What Snakemake would do from the current folder."""
    command = [sys.executable, "-m", "snakemake", "--dry-run", "--quiet", "rules", "reason"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def _load_study(flags):
    """Load the config and the profile, and have Snakemake parse what it would be given."""
    from snakemake.cli import parse_args

    given = build_parser("run").parse_args(["run", *flags])
    config = load_config(given.config, env=given.env, seeds=given.seeds, overrides=given.set)
    launch = Launch(given.cores, given.profile and find_profile(given.profile), given.snakemake)
    parse_args(launch.command_line(Path("config.yaml"), config.output))


def _run_on_few_steps(words, shown):
    flags = FEWER_STEPS.get(words[0], "")
    if words[0] == "payoff" and "--env" in words:
        flags, shown = ONE_RUN, ""
    with redirect_stdout(io.StringIO()) as printed:
        assert main([*words, *flags.split()]) == 0, printed.getvalue()
    assert printed.getvalue().startswith(shown), words


class _Parsed(Exception):
    """Ends a benchmark before it measures anything."""


def _parse_benchmark(module, arguments):
    if not hasattr(module, "argparse"):
        assert callable(module.main) and not arguments, f"{module.__name__} takes no arguments"
        return
    parse = argparse.ArgumentParser.parse_known_args

    def stop_after_parsing(parser, *_):
        _, unknown = parse(parser, arguments)
        assert not unknown, module.__name__
        raise _Parsed

    stopping = patch.object(argparse.ArgumentParser, "parse_known_args", stop_after_parsing)
    with stopping, pytest.raises(_Parsed):
        module.main()


def write_drive(path):
    """The robot's log that a guide asks its reader to bring."""
    rng, speed = np.random.default_rng(0), 0.0
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start()
        channels = [writer.register_channel(t, "json", 0) for t in ("/odom", "/imu", "/cmd_vel")]
        for step, (command, turn, slip) in enumerate(rng.normal(size=(1000, 3))):
            messages = {"twist": {"x": speed}}, {"angular_velocity": {"z": turn}}, {"x": command}
            for channel, message in zip(channels, messages, strict=True):
                stamp = (step + 1) * 10**8
                writer.add_message(channel, stamp, json.dumps(message).encode(), stamp)
            speed = 0.8 * speed + command + 0.3 * slip
        writer.finish()
