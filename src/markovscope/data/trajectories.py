"""Named observations, actions and rewards with their episode boundaries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markovscope.errors import InputError
from markovscope.storage import Format, PathLike


def _mark_rollouts(fields: dict[str, Any]) -> dict[str, Any]:
    """In version 1, a study's file has the lengths of its rollouts in its notes."""
    notes = fields["notes"]
    lengths = notes.get("rows", ()) if "evaluation_returns" in notes else ()
    return fields | {"rollout_starts": [row == 0 for n in lengths for row in range(n)] or None}


# Version 2 may hold the array `terminated`. Version 1 never does, which reads as "not known".
TRAJECTORIES_FORMAT = Format("trajectories", version=2, migrations={1: _mark_rollouts})

_OPTIONAL_FLAGS = ("terminated", "rollout_starts")
_ROW_FIELDS = ("observations", "actions", "rewards", "starts", "gaps", "finals", *_OPTIONAL_FLAGS)
_NAME_FIELDS = ("observation_names", "action_names", "reward_name", "categories")


class Trajectories:
    """A row holds an observation, the action taken on seeing it, and the reward that followed.

    Values are read-only float64, and NaN is a missing value.

    Args:
        observations: (rows, variables).
        actions: (rows, action variables), or None.
        rewards: (rows,), or None.
        starts: True where a row begins an episode. By default there is one episode.
        gaps: True where time was lost before a row, within an episode.
        finals: True where a row only holds an episode's last observation, and so is no step.
        terminated: True where a row's step ended its episode in a terminal state. An episode
            that ends without it was truncated. None if the source does not tell the two apart.
        rollout_starts: True where a row begins one of several independent rollouts, as in a
            study's files. The MVS tests each rollout apart.
        observation_names, action_names, reward_name: By default `obs_0`, `obs_1`, ..., `action`
            or `action_0`, `action_1`, ..., and `reward`. No two may be the same.
        categories: The labels of each categorical variable, whose values are 0, 1, 2, ...

    >>> log = Trajectories([1, 2, 3, 7, 8, 9], starts=[1, 0, 0, 1, 0, 0])
    >>> windows = log.windows(lags=1)
    >>> windows.observations(1).ravel(), windows.next_observations().ravel()
    (array([1., 7.]), array([3., 9.]))
    """

    def __init__(
        self,
        observations: ArrayLike,
        actions: ArrayLike | None = None,
        rewards: ArrayLike | None = None,
        *,
        starts: ArrayLike | None = None,
        gaps: ArrayLike | None = None,
        finals: ArrayLike | None = None,
        terminated: ArrayLike | None = None,
        rollout_starts: ArrayLike | None = None,
        observation_names: Sequence[str] | None = None,
        action_names: Sequence[str] | None = None,
        reward_name: str = "reward",
        categories: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.observations = _numbers(observations, "observations")
        rows = len(self.observations)
        if rows == 0:
            raise InputError("There are no observations. Give at least one row.")
        self.actions = _numbers(
            np.empty((rows, 0)) if actions is None else actions, "actions", rows
        )
        self.rewards = None if rewards is None else _column(rewards, "rewards", rows)
        first_row = np.arange(rows) == 0
        self.starts = _flags(starts, "starts", rows) | first_row
        self.gaps = _flags(gaps, "gaps", rows)
        self.finals = _flags(finals, "finals", rows)
        self.terminated = None if terminated is None else _flags(terminated, "terminated", rows)
        self.rollout_starts = (
            None if rollout_starts is None else _flags(rollout_starts, "rollout_starts", rows)
        )
        self.observation_names = _names(observation_names, "obs", self.observations.shape[1])
        self.action_names = _names(action_names, "action", self.actions.shape[1])
        self.reward_name = reward_name
        self.categories = {name: tuple(labels) for name, labels in (categories or {}).items()}
        if repeated := sorted({name for name in self.names if self.names.count(name) > 1}):
            raise InputError(f"More than one variable is named {repeated[0]!r}. Rename one.")

    def __len__(self) -> int:
        return len(self.observations)

    def __repr__(self) -> str:
        return f"<Trajectories: {self.steps} steps in {self.episodes} episodes of {self.names}>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The observations' names, then the actions', then the reward."""
        reward = () if self.rewards is None else (self.reward_name,)
        return (*self.observation_names, *self.action_names, *reward)

    @property
    def steps(self) -> int:
        """The number of rows, less those that only hold a final observation."""
        return len(self) - int(self.finals.sum())

    @property
    def episodes(self) -> int:
        """The number of episodes, an unfinished last one included."""
        return int(self.starts.sum())

    def column(self, name: str) -> np.ndarray:
        """The values of one variable."""
        if name in self.observation_names:
            return self.observations[:, self.observation_names.index(name)]
        if name in self.action_names:
            return self.actions[:, self.action_names.index(name)]
        if name == self.reward_name and self.rewards is not None:
            return self.rewards
        raise InputError(f"There is no variable {name!r}. There are: {', '.join(self.names)}.")

    def replace(self, **changes: Any) -> "Trajectories":
        """A copy with some of the constructor's arguments changed."""
        fields = {name: getattr(self, name) for name in _ROW_FIELDS + _NAME_FIELDS}
        return Trajectories(**fields | changes)

    def slice(self, start: int, stop: int) -> "Trajectories":
        """The rows from `start` up to `stop`."""
        return self.replace(**{name: rows[start:stop] for name, rows in self._arrays().items()})

    def rollouts(self) -> list["Trajectories"]:
        """The independent rollouts that these rows hold. Unless they are marked, there is one."""
        if self.rollout_starts is None:
            return [self]
        bounds = sorted({0, *np.flatnonzero(self.rollout_starts).tolist(), len(self)})
        return [self.slice(start, stop) for start, stop in pairwise(bounds)]

    def select(self, names: Sequence[str]) -> "Trajectories":
        """The same steps, with only these observation variables."""
        return self.replace(
            observations=np.column_stack([self.column(name) for name in names]),
            observation_names=names,
        )

    @staticmethod
    def concatenate(parts: Sequence["Trajectories"]) -> "Trajectories":
        """Join trajectories of the same variables. Each begins a new episode."""
        if any((p.names, p.categories) != (parts[0].names, parts[0].categories) for p in parts):
            raise InputError("Only trajectories of the same variables can be joined.")
        for flags in _OPTIONAL_FLAGS:
            if any(getattr(part, flags) is None for part in parts):
                parts = [part.replace(**{flags: None}) for part in parts]
        arrays = [part._arrays() for part in parts]
        return parts[0].replace(**{k: np.concatenate([a[k] for a in arrays]) for k in arrays[0]})

    @cached_property
    def complete(self) -> np.ndarray:
        """True for each step that has its observation, its action and its reward."""
        complete = self._observed & np.isfinite(self.actions).all(axis=1) & ~self.finals
        return complete if self.rewards is None else complete & np.isfinite(self.rewards)

    @cached_property
    def _observed(self) -> np.ndarray:
        return np.asarray(np.isfinite(self.observations).all(axis=1))

    @cached_property
    def depth(self) -> np.ndarray:
        """For each row, how many complete steps lead up to it with no reset or gap."""
        follows = self._observed & ~self.starts & ~self.gaps & np.roll(self.complete, 1)
        index = np.arange(len(self))
        return np.asarray(index - np.maximum.accumulate(np.where(follows, 0, index)))

    @cached_property
    def age(self) -> np.ndarray:
        """For each row, how many rows of its episode come before it."""
        index = np.arange(len(self))
        return np.asarray(index - np.maximum.accumulate(np.where(self.starts, index, 0)))

    def segments(self) -> list[tuple[int, int]]:
        """(start, stop) of each stretch of observations with no reset, gap or missing value."""
        first = np.flatnonzero(self.depth == 0)
        return [
            (int(start), int(stop))
            for start, stop in zip(first, [*first[1:], len(self)], strict=True)
            if self._observed[start]
        ]

    def windows(self, lags: int, *, lead: int = 1, pad: bool = False) -> "Windows":
        """The complete steps that have `lags` steps before them and `lead` observations after.

        With `pad`, steps with a shorter past are kept too, and repeat their earliest row.
        """
        rows = np.flatnonzero(self.complete[: max(len(self) - lead, 0)])
        needed = lead if pad else lead + lags
        return Windows(self, rows[self.depth[rows + lead] >= needed], lags, lead)

    def lagged(self, name: str, lag: int) -> np.ndarray:
        """For every row, a variable's value `lag` steps earlier, or NaN where there is none."""
        return self.shift(self.column(name), lag, fill=np.nan)

    def adjacent(self, values: np.ndarray, *, ahead: bool) -> np.ndarray:
        """For every row, the next or the previous of `values`, or NaN across a reset or a gap.

        Unlike `shift`, this reaches rows that lack other values.
        """
        follows = ~self.starts & ~self.gaps
        if ahead:
            return np.where(np.roll(follows, -1), np.roll(values, -1), np.nan)
        return np.where(follows, np.roll(values, 1), np.nan)

    def shift(self, values: np.ndarray, lag: int, *, fill: float | None = None) -> np.ndarray:
        """For every row, the entry of `values` that lies `lag` steps earlier.

        Args:
            values: An array with an entry for each row.
            lag: How many steps to go back.
            fill: What to give where a reset or a gap is in the way. By default, the earliest
                entry that can be reached.
        """
        shifted = values[np.arange(len(self)) - np.minimum(lag, self.depth)]
        if fill is not None:
            shifted[self.depth < lag] = fill
        return shifted

    def save(self, path: PathLike, **notes: Any) -> None:
        """Store as an npz file. `notes` are JSON values to keep in its header."""
        names = {name: getattr(self, name) for name in _NAME_FIELDS}
        TRAJECTORIES_FORMAT.write_arrays(path, {**names, "notes": notes}, self._arrays())

    @staticmethod
    def load(path: PathLike) -> "Trajectories":
        """Read what `save` stored."""
        return Trajectories.load_with_notes(path)[0]

    @staticmethod
    def load_with_notes(path: PathLike) -> tuple["Trajectories", dict[str, Any]]:
        """Read what `save` stored, and its notes."""
        fields, arrays = TRAJECTORIES_FORMAT.read_arrays(path)
        try:
            notes = fields.pop("notes")
            fields.update(arrays)
            return Trajectories(**fields), notes
        except (KeyError, TypeError, InputError) as error:
            raise TRAJECTORIES_FORMAT.damaged(path, error) from error

    def _arrays(self) -> dict[str, np.ndarray]:
        return {
            name: getattr(self, name) for name in _ROW_FIELDS if getattr(self, name) is not None
        }


@dataclass(frozen=True)
class Windows:
    """Steps of some trajectories, with the past and future that can safely be read from each."""

    trajectories: Trajectories
    rows: np.ndarray
    lags: int
    lead: int

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, index: Any) -> "Windows":
        """Some of the windows, by mask, slice or position."""
        return Windows(self.trajectories, self.rows[index], self.lags, self.lead)

    def available(self, lag: int) -> np.ndarray:
        """True where the step `lag` back is real, not padding."""
        return np.asarray(self.trajectories.depth[self.rows] >= lag)

    def rows_at(self, lag: int) -> np.ndarray:
        """The rows `lag` steps back. A negative lag looks ahead."""
        if not -self.lead <= lag <= self.lags:
            raise IndexError(f"Lag {lag} is outside these windows ({-self.lead} to {self.lags}).")
        return np.asarray(self.rows - np.minimum(lag, self.trajectories.depth[self.rows]))

    def observations(self, lag: int = 0) -> np.ndarray:
        """(windows, variables): the observations `lag` steps back."""
        return np.asarray(self.trajectories.observations[self.rows_at(lag)])

    def next_observations(self) -> np.ndarray:
        """(windows, variables): the observations that each step led to."""
        return self.observations(-1)

    def actions(self, lag: int = 0) -> np.ndarray:
        """(windows, action variables): the actions `lag` steps back."""
        return np.asarray(self.trajectories.actions[self.rows_at(lag)])

    def rewards(self, lag: int = 0) -> np.ndarray:
        """(windows, 1): the rewards `lag` steps back. There is no column without rewards."""
        if self.trajectories.rewards is None:
            return np.empty((len(self), 0))
        return np.asarray(self.trajectories.rewards[self.rows_at(lag), None])


def _numbers(values: ArrayLike, role: str, rows: int | None = None) -> np.ndarray:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {role} must be a rectangular array of numbers: {error}") from error
    if array.ndim not in (1, 2):
        raise InputError(f"The {role} have shape {array.shape}. Give (rows, variables).")
    if rows is not None and len(array) != rows:
        raise InputError(f"There are {rows} observations but {len(array)} {role}. Give one a row.")
    array = array[:, None] if array.ndim == 1 else array.view()
    array.flags.writeable = False
    return array


def _column(values: ArrayLike, role: str, rows: int) -> np.ndarray:
    array = _numbers(values, role, rows)
    if array.shape[1] != 1:
        raise InputError(f"The {role} have {array.shape[1]} columns. Give one.")
    return array[:, 0]


def _flags(values: ArrayLike | None, role: str, rows: int) -> np.ndarray:
    return np.zeros(rows, dtype=bool) if values is None else _column(values, role, rows) > 0


def _names(names: Sequence[str] | None, prefix: str, count: int) -> tuple[str, ...]:
    if names is None:
        lone_action = prefix == "action" and count == 1
        return ("action",) if lone_action else tuple(f"{prefix}_{i}" for i in range(count))
    if len(names) != count:
        raise InputError(f"There are {len(names)} names for {count} {prefix} columns: {names}.")
    return tuple(str(name) for name in names)
