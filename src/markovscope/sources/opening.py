"""Tell a log from an environment, and get steps from either."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import PositiveInt

from markovscope.data.grids import cells_of, read_grids
from markovscope.data.images import thumbnail
from markovscope.data.logs.roles import Roles, select_columns
from markovscope.data.trajectories import Trajectories
from markovscope.errors import InputError
from markovscope.settings import validated
from markovscope.sources.views import View, view_of_encodings, view_with_images

if TYPE_CHECKING:
    import gymnasium as gym

    from markovscope.agents.recorder import Recording
    from markovscope.data.logs.log import Log
    from markovscope.sources.driving import Driver
    from markovscope.sources.observing import Observer

_ENV_ID = re.compile(r"([\w.]+:)?([\w-]+/)?[\w.-]+-v\d+|[\w.]{2,}:[\w/-]+")
# Small as they are made, frames take memory, and more than this many would add little.
MOST_FRAMES = 15_000


@dataclass(frozen=True)
class OpenedSource:
    """Steps to measure, and where they came from.

    Attributes:
        view: The observations, with features in the place of any image.
        extended: For an environment, gives the same source with so many steps in all.
        log: For a log, all that was read.
        encoded: The same steps as the user's encoder gives them, if there is one.
    """

    name: str
    view: View
    roles: dict[str, tuple[str, ...]]
    warnings: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    episodes_from: str = ""
    extended: "Callable[[int], OpenedSource] | None" = None
    log: "Log | None" = None
    encoded: View | None = None

    @property
    def checked(self) -> View:
        """The state in question: the encoding if there is one, and otherwise the observation."""
        return self.encoded or self.view

    @property
    def trajectories(self) -> Trajectories:
        """The steps of that state."""
        return self.checked.trajectories


@contextmanager
def open_source(
    source: Any,
    roles: Roles,
    *,
    policy: Any,
    steps: int | None,
    env_steps: int,
    seed: int,
    encoder: Any = None,
) -> Iterator[OpenedSource]:
    """Read a log, or drive an environment for `steps` steps, by default `env_steps`."""
    steps = validated("steps", steps, PositiveInt | None)
    env = as_env(source)
    if env is None:
        if policy is not None:
            raise InputError("A policy drives an environment, but this is a log. Leave it out.")
        yield (_from_buffer if is_buffer(source) else _from_log)(source, roles, steps, encoder)
        return
    from markovscope.sources.driving import Driver
    from markovscope.sources.observing import Observer

    try:
        driver = Driver(env, policy, seed)
        yield _from_env(driver, Observer(driver.single, encoder), roles, steps or env_steps)
    finally:
        if env is not source:
            env.close()


def as_env(source: Any) -> Any:
    """The environment or vector environment that a source is, names or makes. None for a log."""
    if isinstance(source, str):
        return _make(source) if _ENV_ID.fullmatch(source) and not _is_stored(source) else None
    if is_factory(source):
        from markovscope.environments.given_env import call_factory

        return call_factory(source)
    if _steps_and_resets(source):
        from markovscope.environments.given_env import require_env

        return require_env(source)
    if isinstance(source, list | tuple) and any(
        is_factory(item) or _steps_and_resets(item) for item in source[:1]
    ):
        raise InputError(
            "This is a list of environments. Give one of them, or a vector environment such as "
            "gymnasium.vector.SyncVectorEnv(functions)."
        )
    if callable(getattr(source, "learn", None)):
        raise InputError(
            "This is a model. Give its environment, and the model as policy=; or its buffer, "
            "model.replay_buffer or model.rollout_buffer."
        )
    return None


def is_factory(source: Any) -> bool:
    """Whether a source is a function or a class that makes an environment."""
    return isinstance(source, type) or (callable(source) and not _steps_and_resets(source))


def is_buffer(source: Any) -> bool:
    """Whether a source is a replay or rollout buffer of Stable-Baselines3."""
    buffers = sys.modules.get("stable_baselines3.common.buffers")  # slow to import
    return buffers is not None and isinstance(source, buffers.BaseBuffer)


def _steps_and_resets(source: Any) -> bool:
    return callable(getattr(source, "step", None)) and callable(getattr(source, "reset", None))


def _make(env_id: str) -> "gym.Env":
    from markovscope.environments.creation import make_env

    return make_env(env_id)


def _is_stored(name: str) -> bool:
    """Minari's ids look like Gymnasium's, so what is on disk decides."""
    minari = Path(os.environ.get("MINARI_DATASETS_PATH", "~/.minari/datasets")).expanduser()
    return Path(name).exists() or (minari / name).exists()


def _from_log(source: Any, roles: Roles, steps: int | None, encoder: Any) -> OpenedSource:
    from markovscope.data.logs.reading import read_log
    from markovscope.sources.log_encodings import log_encodings

    log = read_log(source, roles, images=True)
    is_path = isinstance(source, str | os.PathLike)
    name = Path(source).absolute().name if is_path else f"the given {type(source).__name__}"
    most, notes = _steps_to_use(steps, log.trajectories.steps, images=bool(log.images))
    trajectories = first_steps(log.trajectories, most)
    rows = len(trajectories)
    thumbnails = {
        image: np.stack([thumbnail(frame) for frame in frames[:rows]])
        for image, frames in log.images.items()
    }
    encodings = None if encoder is None else log_encodings(source, roles, log, encoder, rows)
    return OpenedSource(
        name,
        view_with_images(trajectories, thumbnails),
        _names(log),
        (*log.warnings, *notes),
        log.ignored,
        log.episodes_from,
        log=log,
        encoded=None if encodings is None else view_of_encodings(trajectories, encodings),
    )


def _from_env(driver: "Driver", observer: "Observer", roles: Roles, steps: int) -> OpenedSource:
    source = _recorded(driver.name, driver.recording(steps, observer.recorder), observer, roles)
    return replace(
        source,
        warnings=(*driver.warnings, *source.warnings),
        extended=lambda total: _from_env(driver, observer, roles, total),
    )


def _from_buffer(buffer: Any, roles: Roles, steps: int | None, encoder: Any) -> OpenedSource:
    from markovscope.agents import buffers
    from markovscope.environments.batches import Relay
    from markovscope.sources.observing import Observer

    observer = Observer(Relay(buffer.observation_space, buffer.action_space), encoder)
    most, notes = _steps_to_use(steps, buffer.size() * buffer.n_envs, images=bool(observer.images))
    recording = buffers.record_buffer(buffer, observer.recorder(), steps=most)
    source = _recorded(f"the given {type(buffer).__name__}", recording, observer, roles)
    return replace(source, warnings=(*buffers.warnings_about(buffer), *source.warnings, *notes))


def _steps_to_use(asked: int | None, held: int, *, images: bool) -> tuple[int, tuple[str, ...]]:
    """How many of the steps that a log or a buffer holds to read, and any warning about that."""
    if asked or not images or held <= MOST_FRAMES:
        return asked or held, ()
    return MOST_FRAMES, (
        f"Only {MOST_FRAMES:,} of the {held:,} frames were used. --steps sets this.",
    )


def _recorded(
    name: str, recording: "Recording", observer: "Observer", roles: Roles
) -> OpenedSource:
    from markovscope.data.logs.reading import read_log

    if unused := {"episode", "time"} & set(roles.given()):
        raise InputError(f"An environment has no {min(unused)} column. Leave that role out.")
    recorded, thumbnails = recording.trajectories, observer.thumbnails(recording)
    if thumbnails and roles.state is not None:
        chosen = select_columns("state", roles.state, [*recorded.names, *thumbnails], {})
        thumbnails = {image: frames for image, frames in thumbnails.items() if image in chosen}
        roles = replace(roles, state=[column for column in chosen if column not in thumbnails])
    log = read_log(recorded, roles)
    trajectories = read_grids(log.trajectories, observer.columns.grids)
    state, encodings = (*thumbnails, *trajectories.observation_names), observer.encodings(recording)
    if not state and (roles.state is not None or encodings is None):
        raise InputError("The state holds no variable. Name at least one.")
    parts = (*observer.texts, *observer.images, *log.trajectories.observation_names)
    used = {cell for variable in state for cell in cells_of(variable, parts)}
    return OpenedSource(
        name,
        view_with_images(trajectories, thumbnails),
        _names(log) | {"state": state, "categorical": tuple(trajectories.categories)},
        observer.warnings(recording),
        (*log.ignored, *(part for part in parts if part not in used)),
        encoded=None if encodings is None else view_of_encodings(trajectories, encodings),
    )


def _names(log: "Log") -> dict[str, tuple[str, ...]]:
    return {role: tuple(names) for role, names in log.roles.given().items()}


def first_steps(trajectories: Trajectories, steps: int) -> Trajectories:
    """The beginning of some trajectories. Rows that only hold a final observation are no steps."""
    if steps >= trajectories.steps:
        return trajectories
    return trajectories.slice(0, int((~trajectories.finals).nonzero()[0][steps]))
