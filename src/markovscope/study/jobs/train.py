"""Train one run."""

import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from markovscope.agents.agent import Agent
from markovscope.agents.training import train
from markovscope.data.trajectories import Trajectories
from markovscope.environments.history import History
from markovscope.seeding import seed_global_generators
from markovscope.study.provenance import cpu_name
from markovscope.study.run_envs import make_run_env
from markovscope.study.stored import EARLY_SHARE, GAIN_FORMAT
from markovscope.study.training_record import write_training

_TRAINING_PACKAGES = ("markovscope", "gymnasium", "numpy", "numba", "stable_baselines3", "torch")


def train_run(
    setting: Mapping[str, Any], plan: Mapping[str, Any], diagnoses: Sequence[str], folder: Path
) -> None:
    """Write the run's final and early models, and its learning curve."""
    seed_global_generators(setting["seed"])
    shutil.rmtree(folder / "tensorboard", ignore_errors=True)  # an earlier training's
    history = _history(setting, plan["frames"], diagnoses)
    training = train(
        partial(make_run_env, setting, history),
        Agent(**plan["agent"]),
        steps=plan["steps"],
        seed=setting["seed"],
        model_path=folder / "model.zip",
        early_model_path=folder / "model-early.zip",
        early_share=EARLY_SHARE,
        tensorboard=folder / "tensorboard" if plan.get("tensorboard") else None,
        compiled_envs=plan["compiled_envs"],
    )
    write_training(
        folder,
        setting=setting,
        agent=plan["agent"],
        steps=plan["steps"],
        history=history.terms,
        scales=history.scales,
        summaries=history.summaries,
        cpu=cpu_name(),
        packages={n: sys.modules[n].__version__ for n in _TRAINING_PACKAGES if n in sys.modules},
        **vars(training),
    )


def _history(setting: Mapping[str, Any], frames: int | None, diagnoses: Sequence[str]) -> History:
    if frames is not None:
        with closing(make_run_env(setting)) as env:
            return History.frame_stack(env, frames)
    for gain, rollouts in zip(diagnoses[::2], diagnoses[1::2], strict=True):
        # Not through HistoryGain: an edit to a measure must not make every training stale.
        if history := History.from_record(GAIN_FORMAT.read_json(gain)):
            return history.scaled_to(Trajectories.load(rollouts))
    return History()
