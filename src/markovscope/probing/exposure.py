"""Add variables of a simulator's state to its observation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import gymnasium as gym

from markovscope.environments.batches import Relay
from markovscope.environments.columns import Column
from markovscope.environments.extension import ExtendObservation
from markovscope.errors import InputError
from markovscope.probing import paths
from markovscope.probing.holders import USER_STATE, GetState, named_layers


@dataclass(frozen=True)
class Reading:
    """One number of a simulator's state.

    Attributes:
        keys: The steps of its path, such as ("unwrapped", ".state", "[1]").
        category: If given, the number is 1 where the value is of this category, and otherwise 0.
    """

    keys: tuple[str, ...]
    category: str | None = None

    @property
    def name(self) -> str:
        """The name of its column."""
        return "".join(self.keys) + ("" if self.category is None else f"={self.category}")

    def take(self, root: Any) -> float:
        """The number now, or 0 if there is none, as in a queue that has not filled."""
        value = paths.read_spelled(root, self.keys[1:])
        if self.category is not None:
            return float(paths.category(value) == self.category)
        return float(value) if isinstance(value, paths.NUMBERS) and math.isfinite(value) else 0.0


class ExposeState(ExtendObservation):
    """Append some numbers of the simulator's state to the observation, which becomes a vector."""

    def __init__(
        self, env: gym.Env, readings: Sequence[Reading], get_state: GetState | None = None
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, readings=readings, get_state=get_state)
        if isinstance(env, Relay):
            raise InputError(
                "The state of a vector environment's copies cannot be read from outside. Fix the "
                "function that makes each copy: result.fix(make_env)."
            )
        super().__init__(env, [Column(reading.name) for reading in readings])
        self._readings, self._get_state, self._roots = readings, get_state, named_layers(env)
        for root in {reading.keys[0] for reading in readings} - self._roots.keys():
            if root != USER_STATE:
                raise InputError(
                    f"This environment has no {root} wrapper. Wrap it as it was probed."
                )
            if get_state is None:
                raise InputError("The probe used a getter. Give it again: fix(env, get_state=...).")

    def extension(self, info: dict[str, Any]) -> list[float]:
        """The readings."""
        roots: dict[str, Any] = self._roots
        if self._get_state is not None:
            roots = {**roots, USER_STATE: SimpleNamespace(**self._get_state(roots["unwrapped"]))}
        return [reading.take(roots[reading.keys[0]]) for reading in self._readings]
