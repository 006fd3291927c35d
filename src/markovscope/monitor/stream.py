"""The latest steps of one environment, and which of its sensors have stopped changing."""

from collections import deque
from typing import Any

import numpy as np

from markovscope.data.trajectories import Trajectories
from markovscope.environments.columns import Columns
from markovscope.environments.step_values import reward_as_float, snapshot

FLAT_STEPS = 200


class Stream:
    """Keeps `length` steps and two counts for each variable, however long it runs.

    Steps are only copied as they come, and read in batches: between two passes of a network, even
    a small numpy call costs several times what it does in a loop.
    """

    def __init__(self, observations: Columns, actions: Columns, length: int) -> None:
        self._observations, self._actions = observations, actions
        self._rows: deque[tuple[np.ndarray, np.ndarray, float, bool, bool]] = deque(maxlen=length)
        self._unread: list[tuple[Any, Any, Any, float, bool, bool]] = []
        self._present: Any = None
        self._starts = True
        self._steps = 0
        self._changes = np.zeros(len(observations), dtype=int)
        self._last_change = np.zeros(len(observations), dtype=int)

    def __bool__(self) -> bool:
        return bool(self._rows or self._unread)

    def begin(self, observation: Any) -> None:
        """Start an episode. If its first observation is unknown (None), its second stands in."""
        self._present, self._starts = snapshot(observation), True

    def add(self, action: Any, reward: Any, observation: Any, terminated: Any) -> None:
        """Record a step, the observation that it led to, and whether that was terminal."""
        before, self._present = self._present, snapshot(observation)
        if before is not None:
            step = (before, self._present, snapshot(action), reward_as_float(reward))
            self._unread.append((*step, self._starts, bool(terminated)))
            self._starts = False

    def add_last(self, action: Any, reward: Any, next_start: Any, terminated: Any) -> None:
        """Record a step after which the environment reset itself, which changed no sensor."""
        self.add(action, reward, self._present, terminated)
        self.begin(next_start)

    def trajectories(self) -> Trajectories:
        """The steps that are kept."""
        self._read()
        observations, actions, rewards, starts, terminated = zip(*self._rows, strict=True)
        return Trajectories(
            observations,
            actions,
            rewards,
            starts=starts,
            terminated=terminated,
            observation_names=self._observations.names,
            action_names=self._actions.names,
            categories=self._observations.categories | self._actions.categories,
        )

    def flatlined(self) -> list[str]:
        """The numbers that changed on most steps, and then on none of the last `FLAT_STEPS`.

        Variables that often rest, such as flags and goals, say nothing by resting longer.
        """
        self._read()
        lively = 2 * self._changes > np.maximum(self._last_change, FLAT_STEPS)
        flat = lively & (self._steps - self._last_change >= FLAT_STEPS)
        columns = zip(self._observations, flat, strict=True)
        return [column.name for column, is_flat in columns if is_flat and not column.labels]

    def _read(self) -> None:
        if not self._unread:
            return
        befores, afters, actions, *rest = zip(*self._unread, strict=True)
        self._unread.clear()
        before, after = (np.array([*map(self._observations.flatten, o)]) for o in (befores, afters))
        self._rows += zip(before, map(self._actions.flatten, actions), *rest, strict=True)
        self._steps += len(before)
        changed = (after != before) & np.isfinite(after)
        self._changes += changed.sum(axis=0)
        latest = self._steps - changed[::-1].argmax(axis=0)
        self._last_change = np.where(changed.any(axis=0), latest, self._last_change)
