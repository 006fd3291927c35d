"""Learning curves on a common grid of steps."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from markovscope.intervals import Z_95
from markovscope.study.columns import KEY
from markovscope.study.training_record import FINAL_EPISODES, TrainingRecord

POINTS = 100


def smoothed_curve(training: TrainingRecord) -> tuple[np.ndarray, np.ndarray]:
    """Steps, and at each the mean of the last ten episodes. NaN until an episode has ended."""
    steps = np.unique(np.linspace(0, training.steps, POINTS + 1).round().astype(int))[1:]
    finished = np.searchsorted(training.episode_ends, steps, side="right")
    first = np.maximum(finished - FINAL_EPISODES, 0)
    totals = np.concatenate([[0.0], np.cumsum(training.episode_returns)])
    counts = np.where(finished > 0, finished - first, np.nan)
    return steps, (totals[finished] - totals[first]) / counts


def seed_curves(trained: Iterable[tuple[Mapping[str, Any], TrainingRecord]]) -> pd.DataFrame:
    """The rows of seed-curves.csv, from each trained policy's row of runs.csv and its record."""
    # The stages of a run share its training, which must count once.
    runs = {
        (*(about[name] for name in KEY[:-1]), "final", about["seed"]): training
        for about, training in trained
    }
    points = [
        (*key, step, value)
        for key, training in runs.items()
        for step, value in zip(*smoothed_curve(training), strict=True)
    ]
    return pd.DataFrame(points, columns=[*KEY, "seed", "step", "return"]).astype({"return": float})


def mean_curves(points: pd.DataFrame) -> pd.DataFrame:
    """The rows of curves.csv."""
    returns = points.groupby([*KEY, "step"], sort=False)["return"]
    curves = pd.DataFrame({"return_mean": returns.mean(), "return_ci95": Z_95 * returns.sem()})
    return curves.dropna(subset="return_mean").reset_index()
