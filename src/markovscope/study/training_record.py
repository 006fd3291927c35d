"""What a training leaves beside its model: the file training.json."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from markovscope.data.summaries import Summary
from markovscope.results import Result, plain
from markovscope.study.stored import EARLY_SHARE, TRAINING_FILE, TRAINING_FORMAT, read_result

FINAL_EPISODES = 10


@dataclass(frozen=True)
class TrainingRecord(Result):
    """The part of the file that is read back: by a study's tables, and by `payoff`.

    Attributes:
        episode_ends: The step on which each episode ended.
        seconds: The CPU time that it took, if that was recorded.
    """

    trainer: str
    steps: int
    episode_returns: tuple[float, ...]
    episode_ends: tuple[int, ...]
    history: tuple[tuple[str, int], ...] = ()
    summaries: tuple[Summary, ...] = ()
    compiled_env: bool = False
    seconds: float = 0.0

    @staticmethod
    def read(run: Path) -> "TrainingRecord":
        """Read the record in a run's folder."""
        return read_result(TrainingRecord, TRAINING_FORMAT, run / TRAINING_FILE)

    def returns_by(self, stage: str) -> np.ndarray:
        """The returns of the episodes that had finished by a stage."""
        returns = np.array(self.episode_returns)
        if stage == "early":
            returns = returns[np.array(self.episode_ends) <= EARLY_SHARE * self.steps]
        return returns

    def final_return(self, stage: str) -> float | None:
        """The mean of the last ten of them."""
        returns = self.returns_by(stage)
        return float(returns[-FINAL_EPISODES:].mean()) if len(returns) else None

    def mean_returns(self, parts: int) -> np.ndarray:
        """The mean return in each of so many equal parts, and NaN where no episode ended."""
        ends = np.array(self.episode_ends, dtype=int)
        part = np.minimum((ends - 1) * parts // self.steps, parts - 1)
        episodes = np.bincount(part, minlength=parts)
        totals = np.bincount(part, self.episode_returns, parts)
        return np.asarray(totals / np.where(episodes, episodes, np.nan))


def write_training(run: Path, **fields: Any) -> None:
    """Write the fields of a `TrainingRecord`, and any others, into a run's folder."""
    TRAINING_FORMAT.write_json(run / TRAINING_FILE, plain(fields))
