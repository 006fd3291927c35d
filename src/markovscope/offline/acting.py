"""Let something that was learned from a log act in an environment."""

from collections import deque
from collections.abc import Sequence
from typing import Any, Protocol

import gymnasium as gym
import numpy as np

from markovscope.data.trajectories import Trajectories
from markovscope.environments.naming import action_columns, observation_columns
from markovscope.errors import InputError
from markovscope.offline.steps import StepCode, value_of


class Decider(Protocol):
    """Chooses actions from the last steps of a log."""

    @property
    def code(self) -> StepCode:
        """The variables that it knows."""

    @property
    def memory(self) -> int:
        """How many steps back it reads."""

    def decide(
        self, log: Trajectories, rows: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """(rows, action variables): what to do at some rows, without reading any reward."""


class OfflinePolicy:
    """A `Policy` that remembers its episode. It can also play several episodes side by side."""

    def __init__(self, decider: Decider, env: gym.Env) -> None:
        self._decider, self._space = decider, env.action_space
        self._columns = observation_columns(env)
        code = decider.code
        sizes = len(self._columns), len(action_columns(env))
        if sizes != (len(code.states), len(code.actions)) or self._space.shape is None:
            raise InputError(
                f"The log had {len(code.states)} state and {len(code.actions)} action variables, "
                f"and this environment has {sizes[0]} and {sizes[1]}. Give the environment that "
                "the log came from. Its actions must not be a Dict or a Tuple."
            )
        # Variables are matched by name where the names agree, and otherwise by position.
        names = [slot.name for slot in code.states]
        same_names = set(names) == set(self._columns.names)
        self._order = self._columns.indices(names if same_names else ())
        self.reset(0)

    def reset(self, seed: int) -> None:
        """Begin an episode, or several."""
        self._random = np.random.default_rng(seed)
        self._rows: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=self._decider.memory + 1)

    def act(self, observation: Any) -> Any:
        """The action for the episode's next step."""
        return self.act_in_each([observation])[0]

    def act_in_each(self, observations: Sequence[Any]) -> list[Any]:
        """The next action in each of some episodes that began together."""
        code = self._decider.code
        actions = np.zeros((len(observations), len(code.actions)))
        self._rows.append((np.array([self._state(each) for each in observations]), actions))
        states, taken = (np.concatenate(np.stack(p, axis=1)) for p in zip(*self._rows, strict=True))
        place = np.arange(len(states)) % len(self._rows)
        log = code.trajectories(states, taken, np.zeros(len(states)), starts=place == 0)
        now = np.flatnonzero(place == len(self._rows) - 1)
        actions[:] = self._decider.decide(log, now, self._random)
        return [self._action(row) for row in actions]

    def _state(self, observation: Any) -> list[float]:
        row, columns = self._columns.flatten(observation), self._columns.columns
        return [
            value_of(slot, columns[i].labels[int(row[i])] if columns[i].labels else row[i])
            for slot, i in zip(self._decider.code.states, self._order, strict=True)
        ]

    def _action(self, row: np.ndarray) -> Any:
        values = np.array(
            [slot.shown(v) for slot, v in zip(self._decider.code.actions, row, strict=True)], float
        )
        if np.issubdtype(self._space.dtype, np.integer):
            values = values.round()
        return values.astype(self._space.dtype).reshape(self._space.shape or ())[()]
