"""The fix for a state that is not Markov: add some of the past to the observation."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
import numpy as np

from markovscope.data.summaries import Summary
from markovscope.data.trajectories import Trajectories
from markovscope.environments.columns import Column, Columns
from markovscope.environments.naming import action_columns, observation_columns
from markovscope.environments.parameters import checked
from markovscope.environments.step_values import reward_as_float
from markovscope.environments.summaries import AddSummaries
from markovscope.environments.wrappers.base import with_vector_observations
from markovscope.errors import InputError, require_known

_BEFORE_THE_EPISODE = "none"


@dataclass(frozen=True)
class History:
    """Past values to add, as (variable, lag). A variable is an observation, action or "reward".

    `scales` holds (variable, scale) for the observations whose past is given as scaled changes.
    `summaries` are added too.

    >>> History.frame_stack(gym.make("MountainCar-v0"), 2).terms
    (('position', 1), ('velocity', 1))
    """

    terms: tuple[tuple[str, int], ...] = ()
    scales: tuple[tuple[str, float], ...] = ()
    summaries: tuple[Summary, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.terms or self.summaries)

    def __post_init__(self) -> None:
        object.__setattr__(self, "terms", _pairs(self.terms, "lag"))
        object.__setattr__(self, "scales", _pairs(self.scales, "scale"))

    @staticmethod
    def frame_stack(env: gym.Env, frames: int) -> "History":
        """Every observation variable, for `frames` steps counting the present one."""
        names, lags = observation_columns(env).names, range(1, checked("frames", frames))
        return History(tuple((name, lag) for lag in lags for name in names))

    @staticmethod
    def from_record(record: Mapping[str, Any]) -> "History":
        """The `history`, `scales` and `summaries` of a stored gain or training, if it has any."""
        summaries = tuple(Summary(**fields) for fields in record.get("summaries", ()))
        return History(record.get("history", ()), record.get("scales", ()), summaries)

    def scaled_to(self, trajectories: Trajectories) -> "History":
        """The same history as changes, each in units of its variable's typical step in the data.

        >>> log = Trajectories([0, 3, 6, 3], observation_names=["x"])
        >>> History([("x", 1), ("action", 1)]).scaled_to(log).scales
        (('x', 3.0),)
        """
        scales = {}
        for name in dict(self.terms):
            if name in trajectories.observation_names and name not in trajectories.categories:
                changes = trajectories.column(name) - trajectories.lagged(name, 1)
                changes = changes[np.isfinite(changes)]
                if changes.any():
                    scales[name] = float(f"{np.sqrt(np.mean(changes**2)):.2g}")
        return replace(self, scales=tuple(scales.items()))

    def wrap(self, env: gym.Env) -> gym.Env:
        """The environment with this history added, or itself if there is none to add."""
        present = observation_columns(env).names if self.summaries else ()
        if summaries := [summary for summary in self.summaries if summary.name not in present]:
            env = AddSummaries(env, summaries)
        return AddHistory(env, self.terms, scales=dict(self.scales)) if self.terms else env


class AddHistory(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Append past observations, actions and rewards, giving one flat `Box`.

    A lag brings every shorter lag of its variable: a value has to be carried until it is needed,
    or the result would not be Markov. Categories are one-hot. After a reset, past categories
    are "none". Of the numbers, observations repeat their first, and actions and rewards are zero.

    For an observation named in `scales`, lag k is given as `(x[t-k+1] - x[t-k]) / scale`. That is
    the same information, but a network need not learn to subtract two nearly equal inputs.

    Args:
        env: The environment.
        terms: (variable, lag), where a variable is an observation, an action or "reward".
        scales: The typical step of each observation whose past is to be given as changes.

    >>> env = AddHistory(gym.make("MountainCar-v0"), [("position", 1), ("action", 2)])
    >>> env.observation_columns.names
    ('position', 'velocity', 'position_lag1', 'action_lag1', 'action_lag2')
    """

    def __init__(
        self,
        env: gym.Env,
        terms: Iterable[tuple[str, int]],
        *,
        scales: Mapping[str, float] | None = None,
    ) -> None:
        history = History(tuple(terms), tuple((scales or {}).items()))
        if isinstance(env, AddHistory):  # a second fix extends the first, and repeats nothing
            history = env._extended(history)
            env = env.env
        self._history, scales = history, dict(history.scales)
        gym.utils.RecordConstructorArgs.__init__(self, terms=history.terms, scales=scales)
        gym.Wrapper.__init__(self, with_vector_observations(env))
        self._actions = action_columns(env)
        present, dtype = observation_columns(self.env), self.env.observation_space.dtype
        # Past actions are unbounded, since callers may act outside the bounds.
        events = [*(c if c.labels else Column(c.name) for c in self._actions), Column("reward")]
        self.observation_columns = _with_history(present, [*present, *events], history, dtype)
        self.observation_space = self.observation_columns.space

        # The memory holds the present, the lags, the last action and reward, and a last cell that
        # is 1 only during a reset, so that one gather moves every value back a lag.
        outputs = self.observation_columns
        layout = Columns.vector([*outputs, *events])
        slots = {name: list(slot) for name, slot in zip(layout.names, layout.slots, strict=True)}
        self._action = _joined(slots[name] for name in self._actions.names)
        self._numbers = _joined(slots[c.name] for c in present if not c.labels)
        for name in (*present.categories, *self._actions.categories):
            slots[name].append(-1)  # the source of the category "none"
        added = outputs.names[len(present) :]
        self._newer = _joined(slots[_newer(name)] for name in added)
        self._newest = _joined(slots[name.rpartition("_lag")[0]] for name in added)
        self._remembers_actions = bool(set(self._actions.names) & set(dict(history.terms)))
        self._present, self._outputs = present.slots[-1].stop, outputs.slots[-1].stop
        self._memory = np.zeros(layout.slots[-1].stop + 1, dtype=dtype)
        self._changes = _joined(outputs.slots[index] for index, _, _ in outputs.changes)
        self._changed_to = _joined(outputs.slots[newer] for _, newer, _ in outputs.changes)
        self._scales = np.array([scale for _, _, scale in outputs.changes], dtype=dtype)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset, and forget the last episode."""
        observation, info = self.env.reset(seed=seed, options=options)
        self._memory[:] = 0
        self._memory[self._numbers] = np.asarray(observation)[self._numbers]
        self._memory[-1] = 1
        seen = self._advance(observation, self._newest)
        self._memory[-1] = 0
        return seen, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Step, and remember what was seen, done and received."""
        if self._remembers_actions:
            self._memory[self._action] = self._actions.encode(action)
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._memory[-2] = reward_as_float(reward)
        return self._advance(observation, self._newer), reward, terminated, truncated, info

    def _extended(self, more: History) -> History:
        """This history with more, whose terms may name the columns that this one adds."""
        added = {
            f"{name}_lag{lag}": (name, lag)
            for name, longest in self._history.terms
            for lag in range(1, longest + 1)
        }
        terms = list(self._history.terms)
        for name, lag in more.terms:
            variable, already = added.get(name, (name, 0))
            terms.append((variable, already + lag))
        scales = {name: scale for name, scale in more.scales if name not in added}
        return History(tuple(terms), tuple((scales | dict(self._history.scales)).items()))

    def _advance(self, observation: np.ndarray, sources: np.ndarray) -> np.ndarray:
        memory = self._memory
        memory[self._present : self._outputs] = memory[sources]
        memory[: self._present] = observation
        seen = memory[: self._outputs].copy()
        if self._scales.size:
            seen[self._changes] = (seen[self._changed_to] - seen[self._changes]) / self._scales
        return seen


@dataclass(frozen=True)
class _HistoryColumns(Columns):
    """Reads scaled changes back as the lags that they encode, so measures see one form only."""

    changes: tuple[tuple[int, int, float], ...] = ()  # (column, the next newer column, scale)

    def flatten(self, value: Any) -> np.ndarray:
        row = super().flatten(value)
        for index, newer, scale in self.changes:
            row[index] = row[newer] - scale * row[index]
        return row


def _with_history(
    present: Columns, step: list[Column], history: History, dtype: Any
) -> _HistoryColumns:
    """The present columns, then each variable's lags from 1 to the longest asked for."""
    lags, scales = dict(sorted(history.terms)), dict(history.scales)
    require_known(lags, [column.name for column in step], "There is no variable")
    numbers = [column.name for column in present if not column.labels]
    require_known(scales, numbers, "There is no numeric observation")
    columns, changes = list(present), []
    for index, column in enumerate(step):
        for lag in range(1, lags.get(column.name, 0) + 1):
            name = f"{column.name}_lag{lag}"
            if name in present.names:
                raise InputError(f"{name!r} is already observed. Add all history in one wrapper.")
            if column.name in scales:
                newer = index if lag == 1 else len(columns) - 1
                changes.append((len(columns), newer, scales[column.name]))
            columns.append(Column(name) if column.name in scales else _past(column, name))
    return _HistoryColumns(tuple(columns), Columns.vector(columns, dtype).space, tuple(changes))


def _newer(lagged_name: str) -> str:
    name, _, lag = lagged_name.rpartition("_lag")
    return name if lag == "1" else f"{name}_lag{int(lag) - 1}"


def _joined(slots: Iterable[Iterable[int]]) -> np.ndarray:
    return np.array([position for slot in slots for position in slot], dtype=int)


def _past(column: Column, name: str) -> Column:
    if column.labels:
        return Column(name, 0, len(column.labels), (*column.labels, _BEFORE_THE_EPISODE))
    return replace(column, name=name)


def _pairs(given: Any, quantity: str) -> tuple[tuple[str, Any], ...]:
    try:
        pairs = [(name, value) for name, value in given]
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Give a list of (variable, {quantity}), such as [('position', 1)], not {given!r}."
        ) from error
    return tuple(dict.fromkeys((str(name), checked(quantity, value)) for name, value in pairs))
