"""Train the arms on all cores, and keep each finished run on disk, as a study does."""

import hashlib
import json
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from markovscope import __version__
from markovscope.agents.training import train
from markovscope.budget import Progress
from markovscope.payoffs.training.arms import Design
from markovscope.payoffs.training.sequential import Scores
from markovscope.phrases import count
from markovscope.results import plain
from markovscope.seeding import fresh_seed
from markovscope.study.stored import TRAINING_FILE
from markovscope.study.training_record import TrainingRecord, write_training


class Runs:
    """The `ScoreSource` of some arms.

    Args:
        digests: For each arm, what tells its environment from any other.
        budget: CPU-seconds. Runs found on disk count, so that resuming changes no answer.
        workers: As joblib's `n_jobs`.
    """

    def __init__(
        self,
        designs: Mapping[str, Design],
        digests: Mapping[str, str],
        folder: Path,
        *,
        seed: int,
        budget: float,
        workers: int,
        progress: Progress,
    ) -> None:
        self._designs, self._digests, self._folder = designs, digests, folder
        self._seed, self._budget, self._workers, self._progress = seed, budget, workers, progress
        self._finished: dict[tuple[str, int, int], TrainingRecord] = {}
        self.reused = 0

    @property
    def seconds(self) -> float:
        """The CPU time spent so far."""
        return sum(run.seconds for run in self._finished.values())

    def affords(self, steps: int, seeds: int) -> bool:
        """Whether the missing runs fit the budget, at the mean cost of a step so far."""
        cost_of_a_step = self.seconds / sum(length for _, length, _ in self._finished)
        cost = cost_of_a_step * steps * len(self._missing(steps, seeds))
        return self.seconds + cost <= self._budget

    def scores(self, steps: int, seeds: int) -> Scores:
        """Train whatever is missing of the first `seeds` runs of this length."""
        paths = {key: self._path(*key) for key in self._missing(steps, seeds)}
        untrained = {
            key: path for key, path in paths.items() if not (path / TRAINING_FILE).exists()
        }
        self.reused += len(paths) - len(untrained)
        spent = f"{self.seconds:.0f} of {self._budget:g} CPU-seconds spent"
        self._progress(f"Training to {count(seeds, 'seed')} of {steps:,} steps ({spent})")
        jobs = Parallel(self._workers, return_as="generator_unordered", batch_size=1)(
            delayed(_train)(self._designs[arm], steps, fresh_seed(self._seed, steps, index), path)
            for (arm, _, index), path in untrained.items()
        )
        for done, _ in enumerate(jobs, start=1):
            if done % len(self._designs) == 0:
                self._progress(f"Trained {done} of {len(untrained)} runs of {steps:,} steps")
        for key, path in paths.items():
            self._finished[key] = TrainingRecord.read(path)
        quarters = {arm: self.mean_returns(arm, steps, seeds, 4) for arm in self._designs}
        return Scores(
            steps,
            last={arm: returns[:, 3] for arm, returns in quarters.items()},
            third={arm: returns[:, 2] for arm, returns in quarters.items()},
        )

    def mean_returns(self, arm: str, steps: int, seeds: int, parts: int) -> np.ndarray:
        """(seeds, parts): the mean return in equal parts of some finished runs."""
        runs = (self._finished[arm, steps, index] for index in range(seeds))
        return np.array([run.mean_returns(parts) for run in runs])

    def _missing(self, steps: int, seeds: int) -> list[tuple[str, int, int]]:
        keys = ((arm, steps, index) for index in range(seeds) for arm in self._designs)
        return [key for key in keys if key not in self._finished]

    def _path(self, arm: str, steps: int, index: int) -> Path:
        identity = [__version__, self._digests[arm], plain(self._designs[arm].agent), self._seed]
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]
        return self._folder / f"{arm}-{digest}" / f"steps-{steps}" / f"seed-{index}"


def _train(design: Design, steps: int, seed: int, folder: Path) -> None:
    began, model = time.process_time(), folder / "model.zip"
    training = train(
        design.make_env, design.agent, steps=steps, seed=seed, model_path=model, quiet=True
    )
    write_training(folder, steps=steps, seconds=time.process_time() - began, **vars(training))
