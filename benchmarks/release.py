"""Our CPU time beside release 0.1's and rejax's, in training and in a slice of the paper's study.

    python -m benchmarks.release CHECKOUT [--rejax PYTHON] [--only training|slice]

CHECKOUT is a clone of release 0.1, which runs on this environment's packages. PYTHON is an
interpreter that has rejax and gymnax. Linux only.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, median

from markovscope.study.config.loading import load_config
from markovscope.study.location import workflow_folder
from markovscope.study.plan import Plan

HERE = Path(__file__).resolve().parent
# Most of the paper's runs have Gaussian noise. The first training only loads the kernels.
TRAINING = """
import json, sys, tempfile, time
from markovscope.agents.agent import Agent
from markovscope.agents.training import train
from markovscope.environments.creation import make_env
from markovscope.wrappers import GaussianNoise

def microseconds(make, steps=51_200):
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        train(make, Agent(), steps=steps, seed=0, model_path=f"{folder}/model.zip", quiet=True)
        return 1e6 * (time.process_time() - began) / steps

makers = {e: lambda e=e: GaussianNoise(make_env(e), 0, variance=0.05) for e in sys.argv[1:]}
makers["clean CartPole-v1"] = lambda: make_env("CartPole-v1")
microseconds(makers["clean CartPole-v1"], steps=1)
print(json.dumps({name: microseconds(make) for name, make in makers.items()}))
"""
CLEAN, ROUNDS = "clean CartPole-v1", 3
# As in config/paper.yaml. Release 0.1 has no such key, so the slice's own file lacks it.
NO_TREES = 'history_gain={"trees": false, "network": false, "explain": false}'

Row = tuple[str, float, float]


def python(checkout: Path, *arguments) -> str:
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout / "src")},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def medians(sides: list[Callable[[], str]]) -> list[dict[str, float]]:
    """The median of each figure that a side prints, over rounds in which the sides take turns."""
    rounds = [[json.loads(side()) for side in sides] for _ in range(ROUNDS)]
    return [
        {name: median(each[name] for each in side) for name in side[0]}
        for side in zip(*rounds, strict=True)
    ]


def training_rows(checkouts: list[Path], rejax: str | None) -> Iterator[Row]:
    steps = Counter()
    for run in Plan(load_config(Path("paper"))).runs:
        steps[run.environment.id] += run.steps
    sides = [partial(python, checkout, "-c", TRAINING, *steps) for checkout in checkouts]
    if rejax:
        sides.append(partial(subprocess.check_output, [rejax, HERE / "rejax_ppo.py"]))
    release, ours, *peers = medians(sides)
    for env in steps:
        yield f"µs a step on {env}, release 0.1", release[env], ours[env]
    mixes = [fmean([side[env] for env in steps], steps.values()) for side in (release, ours)]
    yield "µs a step over the paper's mix, release 0.1", *mixes
    for peer in peers:
        name = f"µs a step and seed on {CLEAN}, rejax (which reached {peer['return']:.0f})"
        yield name, peer["microseconds"], ours[CLEAN]


def slice_seconds(checkout: Path, *config: str) -> float:
    """The CPU time of Snakemake and all its jobs up to the tables. Figures are drawn only once."""
    python(checkout, "-c", TRAINING)  # so that compiling the kernels is not counted
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        study = ["--configfile", HERE / "paper_slice.yaml", "--config", f"output={folder}", *config]
        python(checkout, "-m", "snakemake", "runs.csv", *study, "--cores", "1", "--quiet")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--rejax", metavar="PYTHON")
    parser.add_argument("--only", choices=["training", "slice"])
    arguments = parser.parse_args()
    os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")})
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # XLA has no limit on its threads
    checkouts, rows = [arguments.checkout.resolve(), workflow_folder()], []
    if arguments.only != "slice":
        rows += training_rows(checkouts, arguments.rejax)
    if arguments.only != "training":
        release, with_trees = map(slice_seconds, checkouts)
        as_in_the_paper = slice_seconds(checkouts[1], NO_TREES)
        rows.append(("Seconds for the slice, release 0.1", release, as_in_the_paper))
        rows.append(("The same, with the gain's trees on our side too", release, with_trees))
    print("| Cost | Peer | Now | Ratio |\n|---|---|---|---|")
    for name, theirs, ours in rows:
        print(f"| {name} | {theirs:.1f} | {ours:.1f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
