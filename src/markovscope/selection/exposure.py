"""Read candidates from an environment as it runs, and add some to its observation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np

from markovscope.environments.columns import Column
from markovscope.environments.extension import ExtendObservation
from markovscope.errors import InputError

CandidateFunction = Callable[[gym.Env], Mapping[str, Any]]


def read_candidates(
    env: gym.Env, info: Mapping[str, Any], function: CandidateFunction | None
) -> dict[str, float | str]:
    """The numbers and labels in what the function returns or, without one, in `info`.

    >>> read_candidates(None, {"wind": [1, 2], "motor": {"mode": "hot"}, "other": None}, None)
    {'wind_0': 1.0, 'wind_1': 2.0, 'motor_mode': 'hot'}
    """
    values = info if function is None else function(env)
    if not isinstance(values, Mapping):
        raise InputError(
            f"The candidates function returned a {type(values).__name__}. Return a dict from "
            "names to values, such as {'heat': env.unwrapped.heat}."
        )
    return dict(pair for name, value in values.items() for pair in _scalars(str(name), value))


def _scalars(name: str, value: Any) -> Iterator[tuple[str, float | str]]:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Real | str):
        yield name, value if isinstance(value, str) else float(value)
    elif isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _scalars(f"{name}_{key}", item)


class CandidateRecorder(gym.Wrapper):
    """Notes the candidates after each reset and step, and changes nothing.

    Attributes:
        rows: One for each observation so far.
    """

    def __init__(self, env: gym.Env, function: CandidateFunction | None) -> None:
        super().__init__(env)
        self.rows: list[dict[str, float | str]] = []
        self._function = function

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        """Reset, and note the candidates."""
        observation, info = self.env.reset(**options)
        self.rows.append(read_candidates(self.env, info, self._function))
        return observation, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Step, and note the candidates."""
        outcome = self.env.step(action)
        self.rows.append(read_candidates(self.env, outcome[-1], self._function))
        return outcome


class ExposeCandidates(ExtendObservation):
    """Append some candidates to the observation, which becomes a vector. A missing one is 0."""

    def __init__(
        self,
        env: gym.Env,
        added: Sequence[Column],
        kept: Sequence[str],
        function: CandidateFunction | None = None,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, added=added, kept=kept, function=function)
        super().__init__(env, added, kept)
        self._added, self._function = added, function

    def extension(self, info: dict[str, Any]) -> list[float]:
        """The candidates, with labels one-hot."""
        values = read_candidates(self.env, info, self._function)
        numbers: list[float] = []
        for column in self._added:
            value = values.get(column.name, 0.0)
            numbers += [float(str(value) == label) for label in column.labels] or [float(value)]
        return numbers
