"""The variables that are measured for a state that holds images, or that an encoder gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from markovscope.budget import Budget
from markovscope.data.additions import Additions, Lag
from markovscope.data.features import ArrayFeatures, image_features, vector_features
from markovscope.data.grids import is_merged
from markovscope.data.trajectories import Trajectories
from markovscope.errors import InputError
from markovscope.measures.history_gain.measure import history_gain
from markovscope.measures.history_gain.result import HistoryGain
from markovscope.measures.history_gain.settings import GainSettings

ENCODING = "encoding"


@dataclass(frozen=True)
class SeenImage:
    """What is remembered of an image once its frames are dropped.

    Attributes:
        background: (height, width): its mean brightness.
        movement: (height, width): the root mean square of each pixel's change in a step.
    """

    background: np.ndarray
    movement: np.ndarray


@dataclass(frozen=True)
class View:
    """Steps to measure, and which of their observation variables are predicted.

    Attributes:
        features: The variables that stand for each image, or for the encoding, by its name.
        images: What else is remembered of each image.
    """

    trajectories: Trajectories
    features: Mapping[str, ArrayFeatures] = field(default_factory=dict)
    images: Mapping[str, SeenImage] = field(default_factory=dict)

    @cached_property
    def origins(self) -> dict[str, str]:
        """For each feature, the name of what it stands for."""
        return {v: name for name, part in self.features.items() for v in part.columns}

    @property
    def plain(self) -> list[str]:
        """The observation variables that stand for themselves."""
        return [name for name in self.trajectories.observation_names if name not in self.origins]

    def history_gain(self, settings: GainSettings, budget: Budget) -> HistoryGain:
        """The history gain of these steps. Its fix names features, as all its findings do."""
        predicted = [name for part in self.features.values() for name in part.predicted]
        frames = {v: list(self.features[name].predicted) for v, name in self.origins.items()}
        frames |= {name: [] for name in self.plain if is_merged(name)}  # environments lack these
        return history_gain(
            self.trajectories,
            settings,
            targets=[*self.plain, *predicted],
            budget=budget,
            frames=frames,
        )

    def stacked(self, lags: Iterable[Lag]) -> tuple[Lag, ...]:
        """The lags of a fix, with those of features as lags of what they stand for."""
        whole = []
        for variable, lag in lags:
            name = self.origins.get(variable, variable)
            held = name in self.features and variable in self.features[name].predicted
            whole.append((name, lag - (self.features[name].frames - 1 if held else 0)))
        return Additions().plus(whole).lags


def view_with_images(steps: Trajectories, thumbnails: Mapping[str, np.ndarray]) -> View:
    """The steps, with each image's features as more observation variables."""
    images = {name: _seen(name, frames, steps) for name, frames in thumbnails.items()}
    features = {name: image_features(name, frames, steps) for name, frames in thumbnails.items()}
    return replace(_with_features(steps, features), images=images)


def view_of_encodings(steps: Trajectories, encodings: np.ndarray) -> View:
    """The same actions and rewards, with an encoding in place of the observation."""
    bare = steps.replace(
        observations=np.empty((len(steps), 0)),
        observation_names=(),
        categories={n: labels for n, labels in steps.categories.items() if n in steps.action_names},
    )
    lost = ~np.isfinite(encodings).all(axis=1)  # as a log's final observations may be
    if lost.all():
        raise InputError("The encoding has a missing value in every row. Check its columns.")
    filled = np.where(lost[:, None], encodings[~lost][0], encodings)
    view = _with_features(bare, {ENCODING: vector_features(ENCODING, filled)})
    observations = np.where(lost[:, None], np.nan, view.trajectories.observations)
    return replace(view, trajectories=view.trajectories.replace(observations=observations))


def _seen(name: str, thumbnails: np.ndarray, steps: Trajectories) -> SeenImage:
    if not np.isfinite(thumbnails.sum(dtype=float)):
        raise InputError(f"The image {name} holds NaN or infinity. Give such pixels a number.")
    grey = thumbnails.mean(axis=-1)
    changes = np.diff(grey, axis=0)[steps.depth[1:] > 0]
    movement = np.sqrt(np.sum(changes**2, axis=0) / max(len(changes), 1))
    return SeenImage(grey.mean(axis=0), movement)


def _with_features(steps: Trajectories, features: Mapping[str, ArrayFeatures]) -> View:
    columns = {name: column for part in features.values() for name, column in part.columns.items()}
    if columns:
        steps = steps.replace(
            observations=np.column_stack([steps.observations, *columns.values()]),
            observation_names=(*steps.observation_names, *columns),
        )
    return View(steps, features)
